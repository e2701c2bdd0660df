#pragma once

#include "watch/layer/cuda/driver.hpp"
#include "watch/layer/memory/device.hpp"

namespace plainfault::layers::cuda {

/// A device's ordinal, or one of these.
using Place = int;
inline constexpr Place nowhere = -1;
inline constexpr Place pinned = -2;
inline constexpr Place managed = -3;

/// Null for a device that the driver does not know.
[[nodiscard]] Device* device_at(Place place) noexcept;

[[nodiscard]] Place current_place() noexcept;
[[nodiscard]] Place place_of(const MemoryProperties& properties) noexcept;
[[nodiscard]] Place place_of_stream(Handle stream) noexcept;
[[nodiscard]] Place place_of_pool(Handle pool) noexcept;

/// What the driver says is free there, if it can be asked.
[[nodiscard]] std::optional<std::uint64_t> free_at(Place place) noexcept;

}  // namespace plainfault::layers::cuda
