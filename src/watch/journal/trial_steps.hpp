#pragma once

#include <string_view>

namespace plainfault::bounds {

/// All that plainfault-trial prints: one word as it begins to build, and another once
/// the driver has come through, whether or not it took the source.
inline constexpr std::string_view trial_began = "began";
inline constexpr std::string_view trial_ended = " ended";

}  // namespace plainfault::bounds
