// Arithmetic on sets of integers. Each result holds every value that the operation could give.
#pragma once

#include <optional>

#include "instrument/prover/tree.hpp"

namespace plainfault::rewriter {

/// Holds any long or ulong, and the sum of two.
__extension__ using Wide = __int128;

/// low, low + step, and so on up to high. The step of a single value is 0.
struct Range {
  Wide low = 0;
  Wide high = 0;
  Wide step = 0;

  static Range of(Wide value) { return {value, value, 0}; }
  static Range between(Wide low, Wide high) { return {low, high, low == high ? 0 : 1}; }
  /// All that an integer type can hold. A pointer's offset counts as a long.
  static Range whole(const Type& type);

  [[nodiscard]] bool is_within(const Range& other) const {
    return low >= other.low && high <= other.high;
  }
  bool operator==(const Range& other) const {
    return low == other.low && high == other.high && step == other.step;
  }
};

Range join(const Range& a, const Range& b);

/// The part of `range` from `low` to `high`, if there is any.
std::optional<Range> clip(const Range& range, Wide low, Wide high);

/// Holds both, with each end that has moved taken as far as `type` goes, so that loops settle.
Range widen(const Range& before, const Range& after, const Type& type);

/// What a conversion to `type` makes of it.
Range convert(const Range& range, const Type& type);

/// The mathematical result, before any overflow, of an operator on operands of `type`.
std::optional<Range> apply(Op op, const Range& a, const Range& b, const Type& type);

}  // namespace plainfault::rewriter
