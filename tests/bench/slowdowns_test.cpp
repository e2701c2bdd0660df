#include "support/slowdowns.hpp"

#include <gtest/gtest.h>

namespace plainfault::bench {
namespace {

TEST(Slowdowns, GainOfOneKernelDoesNotOffsetTheLossOfAnother) {
  Slowdowns slowdowns;
  slowdowns.add("nll_loss", 0.5);
  slowdowns.add("index_put", 1.69);
  EXPECT_DOUBLE_EQ(slowdowns.mean(), 1.3);
  EXPECT_EQ(slowdowns.worst(), 1.69);
  EXPECT_EQ(slowdowns.worst_kernel(), "index_put");
}

TEST(Slowdowns, NoFigureIsBelowOne) {
  Slowdowns slowdowns;
  slowdowns.add("gather", 0.9);
  EXPECT_EQ(slowdowns.mean(), 1);
  EXPECT_EQ(slowdowns.worst(), 1);
  EXPECT_EQ(slowdowns.worst_kernel(), "gather");
}

}  // namespace
}  // namespace plainfault::bench
