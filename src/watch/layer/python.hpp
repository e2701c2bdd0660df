#pragma once

#include <atomic>

namespace plainfault::layers {

/// Whether the Python package explains the out-of-memory errors of PyTorch's CUDA allocator.
inline std::atomic<bool> python_explains_cuda_memory{false};

/// For each tensor that PyTorch puts on a GPU. It sends a gap, once, if Python is running and
/// importing PyTorch has not started the package.
void note_pytorch() noexcept;

}  // namespace plainfault::layers
