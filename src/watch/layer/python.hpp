#pragma once

#include <atomic>

namespace plainfault::layers {

/// Whether the Python package explains the out-of-memory errors of PyTorch's CUDA allocator.
inline std::atomic<bool> python_explains_cuda_memory{false};

}  // namespace plainfault::layers
