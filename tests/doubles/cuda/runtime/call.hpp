// The runtime's double knows the driver only as NVIDIA's runtime does, by cuGetProcAddress.
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

namespace cuda_double {

inline thread_local cudaError_t last_error = cudaSuccess;

/// Throws a status that is not success. The driver's and the runtime's have the same numbers.
inline void check(int status) {
  if (status != 0) throw static_cast<cudaError_t>(status);
}

/// The driver's cuGetProcAddress_v2, once the driver is loaded.
decltype(&cuGetProcAddress) look_up();
void* driver_function(const char* name);

enum class Needs { nothing, init, context };
void admit(Needs needs);

int current_device();
CUcontext primary_context(int device);

template <class Action>
cudaError_t call(Needs needs, Action action) {
  try {
    admit(needs);
    action();
    return cudaSuccess;
  } catch (cudaError_t status) {
    return status == cudaErrorNotReady ? status : last_error = status;
  }
}

inline CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

/// The runtime's type of a result, as the driver's type that has the same layout.
template <class To, class From>
To* as(From* pointer) {
  return reinterpret_cast<To*>(pointer);
}

}  // namespace cuda_double

#define DRIVER_AS(declared, text, ...)                                               \
  cuda_double::check([] {                                                            \
    static auto* const looked_up =                                                   \
        reinterpret_cast<decltype(&(declared))>(cuda_double::driver_function(text)); \
    return looked_up;                                                                \
  }()(__VA_ARGS__))

#define DRIVER(name, ...) DRIVER_AS(name, #name, __VA_ARGS__)

#define API(name, needs, parameters, ...)                                 \
  cudaError_t name parameters {                                           \
    return cuda_double::call(cuda_double::Needs::needs, [&] __VA_ARGS__); \
  }
