// PyTorch's caching allocators for CUDA and ROCm report each block to its profiler, even when that
// is off.
#pragma once

#include <cstddef>
#include <cstdint>

#include "record/rebind.hpp"

namespace plainfault::record {

/// The layout of c10::Device.
struct TorchDevice {
  std::int8_t type;
  std::int8_t index;
};

struct TorchReports {
  /// `change` is the block's size, and is negative as it is freed.
  void (*use)(void* block, std::int64_t change, std::size_t allocated, std::size_t reserved,
              TorchDevice device) = nullptr;
  void (*failure)(std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                  TorchDevice device) = nullptr;
};

inline bool rebind(std::string_view library, TorchReports replacement, TorchReports& original) {
  return rebind(library, "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE", replacement.failure,
                original.failure) &&
         rebind(library, "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE", replacement.use,
                original.use);
}

}  // namespace plainfault::record
