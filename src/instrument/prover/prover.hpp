#pragma once

#include <array>
#include <cstdint>
#include <tuple>
#include <vector>

#include "instrument/prover/tree.hpp"

namespace plainfault::rewriter {

/// All that a proof can depend on.
struct LaunchBounds {
  /// By parameter: an integer's bits and 0, or a pointer's offset in its object and that one's
  /// size.
  std::vector<std::array<std::uint64_t, 2>> arguments;
  std::array<std::uint64_t, 3> offset{0, 0, 0};
  std::array<std::uint64_t, 3> global{1, 1, 1};
  /// 0 where the driver chooses.
  std::array<std::uint64_t, 3> local{1, 1, 1};

  bool operator<(const LaunchBounds& other) const {
    return std::tie(arguments, offset, global, local) <
           std::tie(other.arguments, other.offset, other.global, other.local);
  }
};

/// True only if no access of this launch can be out of bounds, whatever the buffers hold. It runs
/// the kernel once over ranges of values, and gives up after a few milliseconds' work.
bool proves_in_bounds(const Tree& tree, Index kernel, const LaunchBounds& launch);

}  // namespace plainfault::rewriter
