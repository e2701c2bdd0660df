#include <plainfault/backend/cuda/device.hpp>
#include <plainfault/core/format.hpp>

#include <string>

#include "backend/cuda/scopes.hpp"

namespace plainfault::cuda {
namespace {

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

// CUDA has one code for a driver that is too old and for none at all.
std::string why_no_device(cudaError_t status) {
  if (status == cudaErrorNoDevice)
    return "the driver finds no device (CUDA_VISIBLE_DEVICES may hide them)";
  int driver = 0;
  if (status != cudaErrorInsufficientDriver || cudaDriverGetVersion(&driver) != cudaSuccess) {
    return detail::failure_text(status, "cudaGetDeviceCount");
  }
  if (driver == 0) return "no NVIDIA driver is installed";
  return "the driver supports CUDA " + version_text(driver) + ", and this program was built with " +
         version_text(CUDART_VERSION);
}

// A call can keep its name and change its arguments between major versions, and then still links.
// From 12 to 13, cudaStreamGetCaptureInfo and cudaGetDeviceProperties do.
void require_matching_runtime() {
  int linked = 0;
  if (detail::taken(cudaRuntimeGetVersion(&linked)) != cudaSuccess) return;
  if (linked / 1000 == CUDART_VERSION / 1000) return;
  std::string text;
  format_to(text,
            "cannot use CUDA: plainfault was built with CUDA {}, and this program links the "
            "runtime of CUDA {}; build both with one major version",
            {version_text(CUDART_VERSION), version_text(linked)});
  throw DriverError(text, cudaErrorNotSupported);
}

}  // namespace

int device_count() {
  require_matching_runtime();
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count == 0) status = cudaErrorNoDevice;
  if (detail::taken(status) == cudaSuccess) return count;
  throw DriverError("cannot use CUDA: " + why_no_device(status), status);
}

DeviceProfile profile(int device) {
  if (const int count = device_count(); device < 0 || device >= count) {
    std::string text;
    format_to(text, "there is no CUDA device {}: the devices are 0 to {}", {device, count - 1});
    throw DriverError(text, cudaErrorInvalidDevice);
  }
  cudaDeviceProp properties{};
  detail::require(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
  DeviceProfile result{properties.name, "CUDA device " + std::to_string(device), {}};
  result.limits.total_bytes = properties.totalGlobalMem;
  return result;
}

int detail::current_device() {
  static_cast<void>(device_count());
  int device = 0;
  require(cudaGetDevice(&device), "cudaGetDevice");
  return device;
}

}  // namespace plainfault::cuda
