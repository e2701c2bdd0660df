#pragma once

#include "instrument/ptx/accesses.hpp"

namespace plainfault::ptx {

inline constexpr std::string_view assert_function = "__assertfail";

/// What a kernel uses of its module, which its twin must have copies of.
struct Needs {
  /// Throws Refusal if a copy would not behave as the original does.
  Needs(const Module& module, const Body& kernel);

  std::vector<std::string_view> names;
  Hazards hazards;
  std::uint32_t accesses_in_functions = 0;  ///< To global memory.
  bool has_gap_in_function = false;
};

/// The function that a statement calls, or nothing.
[[nodiscard]] std::string_view callee_of(const Statement& statement);

}  // namespace plainfault::ptx
