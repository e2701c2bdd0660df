#include <plainfault/backend/opencl/program.hpp>
#include <plainfault/core/format.hpp>
#include <plainfault/fault/error.hpp>
#include <plainfault/fault/kernel_header.hpp>

#include <string>
#include <vector>

#include "backend/opencl/status.hpp"
#include "text/rows.hpp"

namespace plainfault::opencl {
namespace {

std::string build_logs(cl_program program) {
  cl_uint count = 0;
  clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, nullptr);
  std::vector<cl_device_id> devices(count);
  clGetProgramInfo(program, CL_PROGRAM_DEVICES, count * sizeof(cl_device_id), devices.data(),
                   nullptr);
  std::string logs;
  for (cl_device_id device : devices) {
    std::size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    std::vector<char> log(size + 1);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
    logs += log.data();
  }
  return logs;
}

}  // namespace

Handle<cl_program> build(cl_context context, std::string_view source, std::string_view name,
                         std::string_view options) {
  const std::string whole = with_kernel_header(source, name);
  const char* text = whole.data();
  const std::size_t size = whole.size();
  cl_int status = CL_SUCCESS;
  Handle<cl_program> program(clCreateProgramWithSource(context, 1, &text, &size, &status));
  detail::require(status, "clCreateProgramWithSource");

  // The names of a kernel's parameters tell a stream where its channel is.
  const std::string all_options = "-cl-kernel-arg-info " + std::string(options);
  status = clBuildProgram(program.get(), 0, nullptr, all_options.c_str(), nullptr, nullptr);
  if (status != CL_SUCCESS) {
    std::string message;
    format_to(message, "cannot build {}: {}\n", {name, detail::status_text(status)});
    message += build_logs(program.get());
    throw DriverError(text::escape_lines(message), status);
  }
  return program;
}

}  // namespace plainfault::opencl
