// The doubles run no device code, so each kernel that the host's compiler built becomes the body of
// an empty one. The linker sends the tests' calls of cudaLaunchKernel here.
#include <cuda_runtime_api.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>

#include "backend/cuda/double/thread.hpp"
#include "backend/cuda/kernels.hpp"
#include "conformance/thread_group.hpp"
#include "doubles/cuda/driver/control.hpp"

using namespace cuda_double;

namespace {

struct Parameters {
  const std::int64_t* ints;
  const float* floats;
  float* result;
  plainfault::Channel faults;
};

// What hides a machine's own GPUs is not meant for the double's.
[[maybe_unused]] const int all_visible = unsetenv("CUDA_VISIBLE_DEVICES");

std::atomic<cudaError_t> kernel_error;

uint3 place(unsigned i, dim3 size) {
  return {i % size.x, i / size.x % size.y, i / size.x / size.y};
}

unsigned volume(dim3 size) { return size.x * size.y * size.z; }

void run_grid(const std::function<void()>& kernel, dim3 blocks, dim3 threads, bool has_barrier) {
  gridDim = blocks;
  blockDim = threads;
  const auto thread = [&](std::size_t i) {
    threadIdx = place(static_cast<unsigned>(i), threads);
    kernel();
  };
  // Backwards, since CUDA promises no order and the lowest thread must be found in any.
  for (unsigned block = volume(blocks); block-- > 0;) {
    blockIdx = place(block, blocks);
    if (has_barrier) {
      plainfault::conformance::ThreadGroup::run(volume(threads), thread);
    } else {
      for (unsigned i = 0; i < volume(threads); ++i) thread(i);
    }
  }
}

int run_kernel(const void* function, const Shape& shape, const char* bytes) {
  const auto kernel = reinterpret_cast<plainfault::cuda::test::Kernel>(const_cast<void*>(function));
  Parameters given = {};
  std::memcpy(&given, bytes, sizeof given);
  run_grid([&] { kernel(given.ints, given.floats, given.result, given.faults); },
           {shape.grid[0], shape.grid[1], shape.grid[2]},
           {shape.block[0], shape.block[1], shape.block[2]}, shape.shared_bytes != 0);
  return kernel_error.exchange(cudaSuccess);
}

cudaKernel_t kernel_for(const void* function) {
  static std::mutex mutex;
  static std::map<const void*, cudaKernel_t> kernels;
  const std::lock_guard lock(mutex);
  cudaKernel_t& kernel = kernels[function];
  if (kernel != nullptr) return kernel;
  const std::string ptx =
      ".version 8.0 .target sm_75 .entry on_host(.param .u64 a, .param .u64 b, .param .u64 c, "
      ".param .align 8 .b8 d[" +
      std::to_string(sizeof(plainfault::Channel)) + "]) {}";
  cudaLibrary_t library = nullptr;
  if (cudaLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0) ==
          cudaSuccess &&
      cudaLibraryGetKernel(&kernel, library, "on_host") == cudaSuccess) {
    cuda_double_set_body(kernel, run_kernel, function);
  }
  return kernel;
}

}  // namespace

void cuda_double::fail_assertion() { kernel_error = cudaErrorAssert; }

extern "C" decltype(cudaLaunchKernel) __real_cudaLaunchKernel;

extern "C" cudaError_t __wrap_cudaLaunchKernel(const void* function, dim3 blocks, dim3 threads,
                                               void** arguments, size_t shared_bytes,
                                               cudaStream_t stream) {
  cudaPointerAttributes channel = {};
  int device = 0;
  cudaPointerGetAttributes(&channel, static_cast<plainfault::Channel*>(arguments[3])->bytes);
  cudaGetDevice(&device);
  if (channel.device != device) return cudaErrorIllegalAddress;
  return __real_cudaLaunchKernel(kernel_for(function), blocks, threads, arguments, shared_bytes,
                                 stream);
}
