// Loading the driver, errors, devices and their primary contexts.
#include <dlfcn.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "doubles/cuda/error_text.hpp"
#include "doubles/cuda/runtime/call.hpp"

using namespace cuda_double;

namespace {

#define ROW(name, number) {#name, number},

constexpr struct {
  const char* name;
  int number;
} errors[] = {
#include "runtime_errors.inc"
};

constexpr int most_devices = 64;
std::mutex contexts_mutex;
CUcontext retained[most_devices];
thread_local int chosen_device = 0;

CUcontext current_context() {
  CUcontext context = nullptr;
  DRIVER(cuCtxGetCurrent, &context);
  return context;
}

int attribute(CUdevice_attribute which, int device) {
  int value = 0;
  DRIVER(cuDeviceGetAttribute, &value, which, device);
  return value;
}

void describe(cudaDeviceProp& out, int device) {
  out = {};
  DRIVER(cuDeviceGetName, out.name, sizeof out.name, device);
  DRIVER(cuDeviceGetUuid, &out.uuid, device);
  DRIVER(cuDeviceTotalMem, &out.totalGlobalMem, device);
#define READ(field, name) out.field = attribute(CU_DEVICE_ATTRIBUTE_##name, device)
  READ(major, COMPUTE_CAPABILITY_MAJOR);
  READ(minor, COMPUTE_CAPABILITY_MINOR);
  READ(warpSize, WARP_SIZE);
  READ(multiProcessorCount, MULTIPROCESSOR_COUNT);
  READ(maxThreadsPerBlock, MAX_THREADS_PER_BLOCK);
  READ(maxThreadsPerMultiProcessor, MAX_THREADS_PER_MULTIPROCESSOR);
  READ(maxBlocksPerMultiProcessor, MAX_BLOCKS_PER_MULTIPROCESSOR);
  READ(maxThreadsDim[0], MAX_BLOCK_DIM_X);
  READ(maxThreadsDim[1], MAX_BLOCK_DIM_Y);
  READ(maxThreadsDim[2], MAX_BLOCK_DIM_Z);
  READ(maxGridSize[0], MAX_GRID_DIM_X);
  READ(maxGridSize[1], MAX_GRID_DIM_Y);
  READ(maxGridSize[2], MAX_GRID_DIM_Z);
  READ(sharedMemPerBlock, MAX_SHARED_MEMORY_PER_BLOCK);
  READ(sharedMemPerBlockOptin, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  READ(sharedMemPerMultiprocessor, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  READ(regsPerBlock, MAX_REGISTERS_PER_BLOCK);
  READ(regsPerMultiprocessor, MAX_REGISTERS_PER_MULTIPROCESSOR);
  READ(l2CacheSize, L2_CACHE_SIZE);
  READ(pciBusID, PCI_BUS_ID);
  READ(unifiedAddressing, UNIFIED_ADDRESSING);
  READ(managedMemory, MANAGED_MEMORY);
  READ(cooperativeLaunch, COOPERATIVE_LAUNCH);
  READ(memoryPoolsSupported, MEMORY_POOLS_SUPPORTED);
}

}  // namespace

decltype(&cuGetProcAddress) cuda_double::look_up() {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) throw cudaErrorInsufficientDriver;
  static void* const function = dlsym(library, "cuGetProcAddress_v2");
  return reinterpret_cast<decltype(&cuGetProcAddress)>(function);
}

void* cuda_double::driver_function(const char* name) {
  void* function = nullptr;
  check(look_up()(name, &function, CUDA_VERSION, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr));
  if (function == nullptr) throw cudaErrorCallRequiresNewerDriver;
  return function;
}

void cuda_double::admit(Needs needs) {
  static std::atomic<bool> started;
  if (needs != Needs::nothing && !started) {
    DRIVER(cuInit, 0);
    started = true;
  }
  if (needs == Needs::context && current_context() == nullptr) {
    DRIVER(cuCtxSetCurrent, primary_context(chosen_device));
  }
}

int cuda_double::current_device() {
  int device = chosen_device;
  if (CUcontext context = current_context()) {
    DRIVER_AS(cuCtxGetDevice_v2, "cuCtxGetDevice", &device, context);
  }
  return device;
}

CUcontext cuda_double::primary_context(int device) {
  if (device < 0 || device >= most_devices) throw cudaErrorInvalidDevice;
  const std::lock_guard lock(contexts_mutex);
  if (retained[device] == nullptr) DRIVER(cuDevicePrimaryCtxRetain, &retained[device], device);
  return retained[device];
}

const char* cudaGetErrorName(cudaError_t error) {
  for (const auto& row : errors) {
    if (row.number == error) return row.name;
  }
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
  return error_text(error, cudaGetErrorName(error));
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }

API(cudaRuntimeGetVersion, nothing, (int* version), { *version = CUDART_VERSION; })

API(cudaDriverGetVersion, nothing, (int* version), {
  try {
    DRIVER(cuDriverGetVersion, version);
  } catch (cudaError_t) {
    *version = 0;
  }
})

API(cudaGetDriverEntryPointByVersion, init,
    (const char* name, void** function, unsigned version, unsigned long long flags,
     cudaDriverEntryPointQueryResult* result),
    {
      check(look_up()(name, function, static_cast<int>(version), flags,
                      as<CUdriverProcAddressQueryResult>(result)));
    })

API(cudaGetDeviceCount, init, (int* count), { DRIVER(cuDeviceGetCount, count); })
API(cudaGetDevice, init, (int* device), { *device = current_device(); })

API(cudaSetDevice, init, (int device), {
  DRIVER(cuCtxSetCurrent, primary_context(device));
  chosen_device = device;
})

API(cudaDeviceReset, init, (), {
  const int device = current_device();
  DRIVER(cuDevicePrimaryCtxReset, device);
  DRIVER(cuCtxSetCurrent, nullptr);
  const std::lock_guard lock(contexts_mutex);
  retained[device] = nullptr;
})

API(cudaDeviceSynchronize, context, (),
    { DRIVER_AS(cuCtxSynchronize_v2, "cuCtxSynchronize", current_context()); })
API(cudaGetDeviceProperties, init, (cudaDeviceProp * out, int device), { describe(*out, device); })
API(cudaDeviceGetAttribute, init, (int* value, cudaDeviceAttr which, int device),
    { *value = attribute(static_cast<CUdevice_attribute>(which), device); })
API(cudaDeviceGetPCIBusId, init, (char* id, int length, int device),
    { DRIVER(cuDeviceGetPCIBusId, id, length, device); })
API(cudaDeviceCanAccessPeer, init, (int* can, int device, int peer),
    { DRIVER(cuDeviceCanAccessPeer, can, device, peer); })
API(cudaDeviceEnablePeerAccess, context, (int peer, unsigned flags),
    { DRIVER(cuCtxEnablePeerAccess, primary_context(peer), flags); })
API(cudaDeviceGetStreamPriorityRange, context, (int* least, int* greatest),
    { DRIVER(cuCtxGetStreamPriorityRange, least, greatest); })
