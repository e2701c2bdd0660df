// PyTorch's caching allocator takes segments from the driver, and hands out blocks of them.
#pragma once

#include "watch/layer/cuda/driver.hpp"

namespace plainfault::layers::cuda {

/// If it is loaded, its blocks are followed from now on.
void look_for_pytorch() noexcept;

/// Whether that allocator made the call in progress.
[[nodiscard]] bool is_for_pytorch() noexcept;

/// The driver's answer to this thread's request for a segment, which is empty unless it failed.
void pytorch_was_given(std::uint64_t bytes, const DriverCode& answer) noexcept;

}  // namespace plainfault::layers::cuda
