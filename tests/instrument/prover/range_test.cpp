#include "instrument/prover/range.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace plainfault::rewriter {
namespace {

constexpr Type signed_byte{1, 0, Type::integer, Space::private_, true};
constexpr Type unsigned_byte{1, 0, Type::integer};

bool holds(const Range& range, Wide value) {
  return value >= range.low && value <= range.high &&
         (range.step == 0 || (value - range.low) % range.step == 0);
}

// Calls `check` with two ranges and a member of each.
template <class Check>
void for_many(Check check) {
  std::mt19937 chance(7);
  const auto pick = [&](int count) {
    return static_cast<int>(chance() % static_cast<unsigned>(count));
  };
  const auto make = [&] {
    const int low = pick(2) == 0 ? pick(8) : pick(120) - 60;
    const int step = pick(7);
    const int steps = step == 0 ? 0 : 1 + pick(9);
    return std::pair(Range{low, low + step * steps, step}, low + step * pick(steps + 1));
  };
  for (int turn = 0; turn < 50000 && !testing::Test::HasFailure(); ++turn) {
    const auto [a, x] = make();
    const auto [b, y] = make();
    check(a, x, b, y);
  }
}

int result_of(Op op, int x, int y) {
  switch (op) {
    case Op::add:
      return x + y;
    case Op::subtract:
      return x - y;
    case Op::multiply:
      return x * y;
    case Op::divide:
      return x / y;
    case Op::remainder:
      return x % y;
    case Op::shift_left:
      return x * (1 << y);
    case Op::shift_right:
      return x >> y;
    case Op::bit_and:
      return x & y;
    case Op::bit_or:
      return x | y;
    case Op::bit_xor:
      return x ^ y;
    case Op::min:
      return std::min(x, y);
    default:
      return std::max(x, y);
  }
}

TEST(Range, AnOperatorsResultHoldsEveryPossibleValue) {
  int answered = 0;
  for_many([&](const Range& a, int x, const Range& b, int y) {
    for (const Op op :
         {Op::add, Op::subtract, Op::multiply, Op::divide, Op::remainder, Op::shift_left,
          Op::shift_right, Op::bit_and, Op::bit_or, Op::bit_xor, Op::min, Op::max}) {
      const auto range = apply(op, a, b, signed_byte);
      if (!range) continue;
      ++answered;
      const int value = result_of(op, x, y);
      EXPECT_TRUE(holds(*range, value)) << x << " op " << static_cast<int>(op) << ' ' << y;
      EXPECT_TRUE(holds(convert(*range, unsigned_byte), static_cast<std::uint8_t>(value)));
      EXPECT_TRUE(holds(convert(*range, signed_byte), static_cast<std::int8_t>(value)));
    }
  });
  EXPECT_GT(answered, 400000);
}

TEST(Range, JoiningWideningAndClippingLoseNoValue) {
  for_many([](const Range& a, int x, const Range& b, int y) {
    for (const Range& both : {join(a, b), widen(a, b, signed_byte)}) {
      EXPECT_TRUE(holds(both, x) && holds(both, y));
    }
    const auto part = clip(a, b.low, b.high);
    EXPECT_EQ(part && holds(*part, x), x >= b.low && x <= b.high);
  });
}

}  // namespace
}  // namespace plainfault::rewriter
