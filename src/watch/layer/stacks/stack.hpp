#pragma once

#include "watch/journal/events.hpp"

namespace plainfault::layers {

using journal::StackId;

/// How much of the native stack to take on a thread that is running Python.
enum class UnderPython : std::uint8_t { innermost_frames, nothing };

/// The calling thread's stack, native and Python. The collector is told of each stack once, so do
/// not hold a Journal. It hides the frames of layers and loaders.
[[nodiscard]] StackId capture_stack(UnderPython native = UnderPython::innermost_frames) noexcept;

/// Stores up to `room` return addresses, innermost first, and gives their number.
std::size_t return_addresses(std::uint64_t* addresses, std::size_t room) noexcept;

}  // namespace plainfault::layers
