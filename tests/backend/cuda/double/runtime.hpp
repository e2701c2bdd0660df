// A double of the few CUDA runtime calls that the back end and its tests make. It is as unforgiving
// as CUDA's documentation allows: work runs only once it is waited for, a call that is unsafe
// during a capture spoils that capture, and mixing devices is an error.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

struct CUgraph_st {
  std::vector<std::function<void()>> nodes;
  /// Each is a reference to a user object.
  std::vector<std::shared_ptr<void>> objects;
};

struct CUstream_st {
  int device = 0;
  std::deque<std::function<void()>> pending;
  std::size_t done = 0;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  std::unique_ptr<CUgraph_st> graph;
};

namespace cuda_double {

inline constexpr std::size_t total_bytes = std::size_t{1} << 30;
inline constexpr std::size_t context_bytes = std::size_t{64} << 20;

struct Gpu {
  CUstream_st legacy;
  cudaError_t sticky = cudaSuccess;
  std::size_t allocated = context_bytes;
  std::size_t pool_used = 0;
  std::size_t pool_idle = 0;
};

struct Block {
  /// -1 for pinned memory of the host.
  int device;
  std::size_t bytes;
  bool pooled;
};

struct Runtime {
  Runtime() { gpus[1].legacy.device = 1; }

  std::recursive_mutex mutex;
  /// What every call gives, as when there is no driver.
  cudaError_t unavailable = cudaSuccess;
  int version = CUDART_VERSION;
  int driver_version = CUDART_VERSION;
  Gpu gpus[2];
  std::map<const void*, Block> blocks;
  std::set<CUstream_st*> capturing;
  /// Whether a stream that was made without cudaStreamNonBlocking is capturing.
  bool blocking_capture = false;
};

inline Runtime runtime;
inline thread_local int current = 0;
inline thread_local cudaError_t last_error = cudaSuccess;
inline thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

/// The frame of a call that needs no context.
template <class Body>
cudaError_t call(Body body) {
  const std::lock_guard lock(runtime.mutex);
  const cudaError_t status = runtime.unavailable != cudaSuccess ? runtime.unavailable : body();
  if (status != cudaSuccess) last_error = status;
  return status;
}

/// The frame of one that uses the current device's.
template <class Body>
cudaError_t call_in_context(Body body) {
  return call([&] {
    const cudaError_t sticky = runtime.gpus[current].sticky;
    return sticky != cudaSuccess ? sticky : body();
  });
}

/// The frame of one that CUDA counts as potentially unsafe during a capture.
template <class Body>
cudaError_t unsafe_call(Body body) {
  return call_in_context([&] {
    if (capture_mode == cudaStreamCaptureModeRelaxed || runtime.capturing.empty()) return body();
    for (CUstream_st* stream : runtime.capturing) {
      stream->capture = cudaStreamCaptureStatusInvalidated;
    }
    return cudaErrorStreamCaptureUnsupported;
  });
}

CUstream_st& resolve(cudaStream_t stream);

/// Queues `work`, or adds it to the graph that is being captured.
cudaError_t enqueue(cudaStream_t handle, std::function<void()> work);

/// Runs the stream's work until `count` items have ever been done.
cudaError_t run(CUstream_st& stream, std::size_t count = ~std::size_t{0});

}  // namespace cuda_double
