#include "memory/diagnosis/callers.hpp"

#include <gtest/gtest.h>

namespace plainfault::memory {
namespace {

Callers::Frames stack(std::initializer_list<std::pair<const char*, std::uint32_t>> calls) {
  Callers::Frames frames;
  for (const auto& [function, line] : calls)
    frames.emplace_back(Frame{function, "a.c", line, "a.out", line});
  return frames;
}

std::string told_apart(const Callers::Frames& own, const Callers::Frames& rival) {
  Callers callers(own);
  callers.beside(rival);
  return callers.text();
}

TEST(Callers, NameTheFunctionsThatDifferAndNotTwoLinesOfTheirHelper) {
  EXPECT_EQ(told_apart(stack({{"make", 1}, {"split", 5}, {"kv_cache", 20}, {"main", 31}}),
                       stack({{"make", 1}, {"split", 6}, {"weights", 10}, {"main", 30}})),
            "make (a.c:1) under kv_cache (a.c:20)");
}

TEST(Callers, NameTheLineWhereOnlyLinesDiffer) {
  EXPECT_EQ(told_apart(stack({{"make", 1}, {"load", 5}, {"main", 30}}),
                       stack({{"make", 1}, {"load", 6}, {"main", 30}})),
            "make (a.c:1) under load (a.c:5)");
}

TEST(Callers, HaveNoArgumentsOfTemplates) {
  const auto shown = [](const char* function) { return frame_text({function, {}, 0, {}, 0}); };
  EXPECT_EQ(shown("Pool<std::vector<int, std::allocator<int> > >::take<4>"),
            "Pool<...>::take<...>");
  EXPECT_EQ(shown("Tensor::operator<<"), "Tensor::operator<<");
  EXPECT_EQ(shown("<module>"), "<module>");
}

}  // namespace
}  // namespace plainfault::memory
