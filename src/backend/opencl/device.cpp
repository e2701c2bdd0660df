#include <plainfault/backend/opencl/device.hpp>
#include <plainfault/fault/error.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include "backend/opencl/limit_queries.hpp"
#include "backend/opencl/status.hpp"

namespace plainfault::opencl {
namespace {

template <class Number>
std::uint64_t number(cl_device_id device, cl_device_info query) {
  Number value = 0;
  detail::require(clGetDeviceInfo(device, query, sizeof value, &value, nullptr), "clGetDeviceInfo");
  return value;
}

std::string text(cl_device_id device, cl_device_info query) {
  std::size_t size = 0;
  detail::require(clGetDeviceInfo(device, query, 0, nullptr, &size), "clGetDeviceInfo");
  std::vector<char> value(size + 1);
  detail::require(clGetDeviceInfo(device, query, size, value.data(), nullptr), "clGetDeviceInfo");
  return value.data();
}

std::pair<cl_device_id, cl_context> default_context() {
  const std::vector<cl_device_id> all = devices();
  if (all.empty()) {
    throw DriverError(
        "there is no OpenCL device; on Debian and Ubuntu, pocl-opencl-icd provides one on the CPU",
        CL_DEVICE_NOT_FOUND);
  }
  const auto gpu = std::find_if(all.begin(), all.end(), [](cl_device_id each) {
    return (number<cl_device_type>(each, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
  });
  cl_device_id device = gpu != all.end() ? *gpu : all.front();
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  detail::require(status, "clCreateContext");
  return {device, context};
}

}  // namespace

std::vector<cl_device_id> devices() {
  // With no driver installed, the loader fails and leaves the count alone.
  cl_uint count = 0;
  clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  if (count != 0) {
    detail::require(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  }
  std::vector<cl_device_id> all;
  for (cl_platform_id platform : platforms) {
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS ||
        count == 0)
      continue;
    all.resize(all.size() + count);
    detail::require(
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, &all[all.size() - count], nullptr),
        "clGetDeviceIDs");
  }
  return all;
}

DeviceProfile profile(cl_device_id device) {
  MemoryLimits limits;
  for (const detail::LimitQuery& query : detail::limit_queries) {
    const auto read = [&](auto type) { return number<decltype(type)>(device, query.name); };
    limits.*query.limit = query.wide ? read(cl_ulong{}) : read(std::size_t{});
  }
  return {text(device, CL_DEVICE_NAME),
          text(device, CL_DEVICE_VERSION) + ", driver " + text(device, CL_DRIVER_VERSION), limits};
}

Handle<cl_command_queue> default_queue(cl_command_queue_properties properties) {
  // The context is never released. After that no call could use it, although its queues live on.
  static const auto lasting = default_context();
  const auto [device, context] = lasting;
  cl_int status = CL_SUCCESS;
  Handle<cl_command_queue> queue(clCreateCommandQueue(context, device, properties, &status));
  detail::require(status, "clCreateCommandQueue");
  return queue;
}

}  // namespace plainfault::opencl
