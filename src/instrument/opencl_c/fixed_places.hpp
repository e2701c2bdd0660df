// Accesses that the source alone shows to be in bounds, so that a copy needs no check for them.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "instrument/prover/tree.hpp"

namespace plainfault::rewriter {

/// A fixed place is at a constant offset in a variable. It may be reached through a helper's
/// parameter that every call gives the address of a fixed place, as in `butterfly(&a, &b)`.
class FixedPlaces {
 public:
  explicit FixedPlaces(const Tree& tree);

  [[nodiscard]] bool is_inside(const Node& place);

 private:
  /// Each gives how many bytes are sure to lie in the object from there on, which may be none.
  std::uint64_t room_at(const Node& place);
  std::uint64_t room_behind(const Node& pointer);
  std::uint64_t room_of_parameter(Index variable);

  const Tree& tree_;
  /// For each pointer parameter of a helper that nothing changes, what the calls give it.
  std::map<Index, std::vector<const Node*>> arguments_;
  std::map<Index, std::uint64_t> rooms_;
};

}  // namespace plainfault::rewriter
