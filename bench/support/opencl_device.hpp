#pragma once

#include <plainfault/opencl.hpp>

#include "backend/opencl/status.hpp"

namespace plainfault::bench {

inline cl_device_id device_of(cl_command_queue queue) {
  cl_device_id device = nullptr;
  opencl::detail::require(
      clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr),
      "clGetCommandQueueInfo");
  return device;
}

inline bool is_gpu(cl_device_id device) {
  cl_device_type type = 0;
  opencl::detail::require(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr),
                          "clGetDeviceInfo");
  return (type & CL_DEVICE_TYPE_GPU) != 0;
}

}  // namespace plainfault::bench
