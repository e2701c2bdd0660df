// The program keeps its own programs and kernels, so all that it can ask of them is unchanged. This
// folder builds a checked twin beside each, and launches that where a launch needs checks.
#pragma once

#include <memory>
#include <type_traits>

#include "watch/layer/opencl/ask.hpp"
#include "watch/layer/opencl/intercepts.hpp"

namespace plainfault::bounds {

inline const cl_icd_dispatch& cl = layers::opencl::driver;

using layers::lasting;
using layers::opencl::ask;
using layers::opencl::ask_list;
using layers::opencl::ask_text;
using layers::opencl::intercept;

struct Release {
  void operator()(cl_mem buffer) const { cl.clReleaseMemObject(buffer); }
  void operator()(cl_event event) const { cl.clReleaseEvent(event); }
  void operator()(cl_kernel kernel) const { cl.clReleaseKernel(kernel); }
  void operator()(cl_program program) const { cl.clReleaseProgram(program); }
  void operator()(cl_command_queue queue) const { cl.clReleaseCommandQueue(queue); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Once the user has released a context, no call may name it, although its programs and queues go
/// on working. So each program takes a reference as it is made.
using Context = std::shared_ptr<std::remove_pointer_t<cl_context>>;

inline Context share(cl_context context) {
  cl.clRetainContext(context);
  return {context, cl.clReleaseContext};
}

void intercept_programs(cl_icd_dispatch& table);
void intercept_launches(cl_icd_dispatch& table);
void intercept_waits(cl_icd_dispatch& table);

}  // namespace plainfault::bounds
