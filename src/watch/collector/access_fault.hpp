#pragma once

#include <plainfault/record/record.hpp>

#include "watch/journal/events.hpp"

namespace plainfault::watch {

/// The frames are those that launched the kernel and made its buffer, where they are known.
[[nodiscard]] RecordedFault describe(const journal::BadAccess& event,
                                     const std::optional<Frame>& launched,
                                     const std::optional<Frame>& allocated);

}  // namespace plainfault::watch
