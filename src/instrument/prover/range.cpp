#include "instrument/prover/range.hpp"

#include <algorithm>

namespace plainfault::rewriter {
namespace {

Wide magnitude(Wide value) { return value < 0 ? -value : value; }

Wide gcd(Wide a, Wide b) { return b == 0 ? magnitude(a) : gcd(b, a % b); }

Wide floor_divide(Wide a, Wide b) { return a / b - (a % b < 0 ? 1 : 0); }

Range stepped(Wide low, Wide high, Wide step) { return {low, high, low == high ? 0 : step}; }

// For an operator that is monotonic in each operand.
template <class Operator>
Range corners(const Range& a, const Range& b, Operator op) {
  const auto [low, high] =
      std::minmax({op(a.low, b.low), op(a.low, b.high), op(a.high, b.low), op(a.high, b.high)});
  return Range::between(low, high);
}

std::optional<Range> multiply(const Range& a, const Range& b) {
  const auto largest = [](const Range& range) { return std::max(-range.low, range.high); };
  constexpr Wide limit = Wide{1} << 100;
  if (largest(b) != 0 && largest(a) > limit / largest(b)) return {};
  const Range product = corners(a, b, [](Wide x, Wide y) { return x * y; });
  return stepped(product.low, product.high,
                 gcd(gcd(a.step * b.low, b.step * a.low), a.step * b.step));
}

std::optional<Range> remainder(const Range& a, const Range& b) {
  if (b.low <= 0) return {};
  if (a.low >= 0 && a.high < b.low) return a;
  if (a.step == 0 && b.step == 0) return Range::of(a.low % b.low);
  return Range::between(a.low < 0 ? 1 - b.high : 0, std::clamp<Wide>(a.high, 0, b.high - 1));
}

std::optional<Range> bit_and(const Range& a, const Range& b) {
  if (a.step == 0 && b.step == 0) return Range::of(a.low & b.low);
  if (a.low < 0 && b.low < 0) return {};
  const Wide high = a.low < 0 ? b.high : b.low < 0 ? a.high : std::min(a.high, b.high);
  const Wide step = b.step == 0 && b.low != 0 ? b.low & -b.low : 1;
  return stepped(0, high / step * step, step);
}

std::optional<Range> bit_or_xor(Op op, const Range& a, const Range& b) {
  if (a.step == 0 && b.step == 0)
    return Range::of(op == Op::bit_or ? a.low | b.low : a.low ^ b.low);
  if (a.low < 0 || b.low < 0) return {};
  Wide ones = 0;
  while (ones < std::max(a.high, b.high)) ones = ones * 2 + 1;
  return Range::between(0, std::min(ones, a.high + b.high));
}

std::optional<Range> shift(Op op, const Range& a, const Range& b, const Type& type) {
  if (b.low < 0 || b.high >= static_cast<Wide>(type.size) * 8) return {};
  const Range factor = Range::between(Wide{1} << b.low, Wide{1} << b.high);
  return op == Op::shift_left ? multiply(a, factor) : corners(a, factor, floor_divide);
}

}  // namespace

Range Range::whole(const Type& type) {
  if (type.is_bool) return between(0, 1);
  const bool is_integer = type.what == Type::integer;
  const Wide count = Wide{1} << (is_integer ? type.size * 8 : 64);
  return is_integer && !type.is_signed ? between(0, count - 1) : between(-count / 2, count / 2 - 1);
}

Range join(const Range& a, const Range& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high),
          gcd(gcd(a.step, b.step), a.low - b.low)};
}

std::optional<Range> clip(const Range& range, Wide low, Wide high) {
  const Wide step = std::max<Wide>(range.step, 1);
  low = range.low - floor_divide(range.low - std::max(low, range.low), step) * step;
  high = range.low + floor_divide(std::min(high, range.high) - range.low, step) * step;
  if (low > high) return {};
  return stepped(low, high, step);
}

Range widen(const Range& before, const Range& after, const Type& type) {
  Range range = join(before, after);
  const Range whole = Range::whole(type);
  if (range.low < before.low) range.low -= (range.low - whole.low) / range.step * range.step;
  if (range.high > before.high) range.high += (whole.high - range.high) / range.step * range.step;
  return range;
}

Range convert(const Range& range, const Type& type) {
  const Range whole = Range::whole(type);
  if (range.is_within(whole)) return range;
  if (type.is_bool) return whole;
  const Wide count = whole.high - whole.low + 1;
  const Wide wrap = floor_divide(range.low - whole.low, count) * count;
  const Range wrapped{range.low - wrap, range.high - wrap, range.step};
  return wrapped.is_within(whole) ? wrapped : whole;
}

std::optional<Range> apply(Op op, const Range& a, const Range& b, const Type& type) {
  switch (op) {
    case Op::add:
      return Range{a.low + b.low, a.high + b.high, gcd(a.step, b.step)};
    case Op::subtract:
      return Range{a.low - b.high, a.high - b.low, gcd(a.step, b.step)};
    case Op::multiply:
      return multiply(a, b);
    case Op::divide:
      if (b.low <= 0) return {};
      return corners(a, b, [](Wide x, Wide y) { return x / y; });
    case Op::remainder:
      return remainder(a, b);
    case Op::shift_left:
    case Op::shift_right:
      return shift(op, a, b, type);
    case Op::bit_and:
      return bit_and(a, b);
    case Op::bit_or:
    case Op::bit_xor:
      return bit_or_xor(op, a, b);
    case Op::min:
      return Range::between(std::min(a.low, b.low), std::min(a.high, b.high));
    case Op::max:
      return Range::between(std::max(a.low, b.low), std::max(a.high, b.high));
    default:
      return {};
  }
}

}  // namespace plainfault::rewriter
