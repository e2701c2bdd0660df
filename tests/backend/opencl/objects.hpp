// Short ways to make the OpenCL objects that tests need.
#pragma once

#include <plainfault/opencl.hpp>

#include <vector>

#include "backend/opencl/status.hpp"

namespace plainfault::opencl::test {

/// What the device of default_queue() answers.
template <class Value>
Value ask_device(cl_device_info name) {
  cl_device_id device = nullptr;
  clGetCommandQueueInfo(default_queue().get(), CL_QUEUE_DEVICE, sizeof(cl_device_id), &device,
                        nullptr);
  Value value{};
  detail::require(clGetDeviceInfo(device, name, sizeof value, &value, nullptr), "clGetDeviceInfo");
  return value;
}

inline Handle<cl_kernel> make_kernel(cl_program program, const char* name) {
  cl_int status = CL_SUCCESS;
  Handle<cl_kernel> kernel(clCreateKernel(program, name, &status));
  detail::require(status, name);
  return kernel;
}

template <class T>
Handle<cl_mem> make_buffer(cl_context context, std::vector<T> values) {
  cl_int status = CL_SUCCESS;
  Handle<cl_mem> buffer(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T),
                                       values.data(), &status));
  detail::require(status, "clCreateBuffer");
  return buffer;
}

template <class T>
std::vector<T> read_buffer(cl_command_queue queue, cl_mem buffer, std::size_t count) {
  std::vector<T> values(count);
  detail::require(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof(T), values.data(),
                                      0, nullptr, nullptr),
                  "clEnqueueReadBuffer");
  return values;
}

/// Sets a kernel's first arguments.
template <class... Values>
void set_arguments(cl_kernel kernel, const Values&... values) {
  cl_uint index = 0;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle.
  (detail::require(clSetKernelArg(kernel, index++, sizeof values, &values), "clSetKernelArg"), ...);
}

}  // namespace plainfault::opencl::test
