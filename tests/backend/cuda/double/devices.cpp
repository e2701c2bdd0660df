#include <cstring>
#include <utility>

#include "backend/cuda/double/runtime.hpp"

using namespace cuda_double;

namespace {

std::pair<const char*, const char*> describe(cudaError_t error) {
#define NAMED(name, text) \
  if (error == (name)) return {#name, text}
  NAMED(cudaErrorInvalidValue, "invalid argument");
  NAMED(cudaErrorMemoryAllocation, "out of memory");
  NAMED(cudaErrorInvalidConfiguration, "invalid configuration argument");
  NAMED(cudaErrorDevicesUnavailable, "CUDA-capable device(s) is/are busy or unavailable");
  NAMED(cudaErrorInvalidDevice, "invalid device ordinal");
  NAMED(cudaErrorInvalidResourceHandle, "invalid resource handle");
  NAMED(cudaErrorIllegalAddress, "an illegal memory access was encountered");
  NAMED(cudaErrorAssert, "device-side assert triggered");
  NAMED(cudaErrorStreamCaptureInvalidated,
        "operation failed due to a previous error during capture");
  return {"unrecognized error code", "unrecognized error code"};
}

}  // namespace

const char* cudaGetErrorName(cudaError_t error) { return describe(error).first; }
const char* cudaGetErrorString(cudaError_t error) { return describe(error).second; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  *driverVersion = runtime.driver_version;
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* runtimeVersion) {
  *runtimeVersion = runtime.version;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return call([&] {
    *count = 2;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return call([&] {
    *device = current;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return call([&] {
    if (device != 0 && device != 1) return cudaErrorInvalidDevice;
    current = device;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  return call([&] {
    std::strcpy(prop->name, device == 0 ? "First double" : "Second double");
    prop->totalGlobalMem = total_bytes;
    return cudaSuccess;
  });
}
