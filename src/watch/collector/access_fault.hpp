#pragma once

#include <plainfault/record/record.hpp>

#include "watch/journal/events.hpp"

namespace plainfault::watch {

/// The frames are those that launched the kernel and made its buffer, where they are known.
[[nodiscard]] RecordedFault describe(const journal::BadAccess& fault,
                                     const std::optional<Frame>& launched,
                                     const std::optional<Frame>& allocated);

/// Such as `"a", "b" and 3 more`.
[[nodiscard]] std::string kernels_text(const std::vector<std::string>& names);

}  // namespace plainfault::watch
