#include "memory/containers/address_ranges.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>

namespace plainfault::memory {
namespace {

TEST(AddressRanges, AgreeWithAnOwnerForEachByte) {
  for (const std::uint64_t base : {std::uint64_t{0}, ~std::uint64_t{0} - 63}) {
    std::mt19937 random(1);
    AddressRanges<int> ranges;
    std::array<int, 64> owners{};
    for (int id = 1; id < 3000; ++id) {
      const std::size_t start = random() % 56;
      std::set<int> expected;
      std::set<int> gone;
      const std::size_t bytes = random() % 9;
      if (bytes == 0) {
        const bool begins =
            owners[start] != 0 && (start == 0 || owners[start - 1] != owners[start]);
        if (begins) expected.insert(owners[start]);
        if (const auto taken = ranges.take(base + start)) gone.insert(taken->value);
      } else {
        expected.insert(&owners[start], &owners[start] + bytes);
        expected.erase(0);
        ranges.add({base + start, bytes, id}, [&](const auto& old) { gone.insert(old.value); });
      }
      ASSERT_EQ(gone, expected);
      for (const int old : expected) std::replace(owners.begin(), owners.end(), old, 0);
      std::fill_n(&owners[start], bytes, id);
      for (std::size_t at = 0; at < owners.size(); ++at) {
        const auto* range = ranges.find(base + at);
        ASSERT_EQ(range != nullptr ? range->value : 0, owners[at]);
      }
    }
  }
}

}  // namespace
}  // namespace plainfault::memory
