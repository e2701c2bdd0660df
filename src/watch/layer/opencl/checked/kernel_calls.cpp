// The calls that make kernels and launch them.
#include <atomic>

#include "watch/layer/opencl/checked/twin_kernel.hpp"

namespace plainfault::bounds {
namespace {

using layers::if_heap_allows;
using layers::opencl::find_kernel;

/// These functions as the table of kernels has them.
cl_icd_dispatch beneath;

// An extension's functions go straight to the driver, past every layer.
std::atomic<bool> sets_past_layers{false};

/// Calls `use(kernel)` with its lock held, if the kernel is known.
template <class Use>
void with_kernel(cl_kernel handle, Use use) {
  const auto kernel = find_kernel(handle);
  if (!kernel) return;
  const std::lock_guard lock(kernel->mutex);
  if_heap_allows([&] { use(*kernel); });
}

cl_kernel add_twin(cl_program program, cl_kernel made) {
  with_kernel(made,
              [&](auto& kernel) { kernel.twin = std::make_shared<TwinKernel>(program, made); });
  return made;
}

cl_kernel CL_API_CALL create(cl_program program, const char* name, cl_int* status) {
  return add_twin(program, beneath.clCreateKernel(program, name, status));
}

cl_int CL_API_CALL create_all(cl_program program, cl_uint room, cl_kernel* made, cl_uint* count) {
  cl_uint own_count = 0;
  if (count == nullptr) count = &own_count;
  const cl_int status = beneath.clCreateKernelsInProgram(program, room, made, count);
  for (cl_uint i = 0; status == CL_SUCCESS && made != nullptr && i < *count; ++i) {
    add_twin(program, made[i]);
  }
  return status;
}

cl_kernel CL_API_CALL clone(cl_kernel original, cl_int* status) {
  cl_kernel made = beneath.clCloneKernel(original, status);
  std::shared_ptr<TwinKernel> twin;
  with_kernel(original, [&](auto& kernel) {
    if (kernel.twin) twin = kernel.twin->clone(original);
  });
  with_kernel(made, [&](auto& kernel) { kernel.twin = twin; });
  return made;
}

cl_int CL_API_CALL set_exec_info(cl_kernel original, cl_kernel_exec_info name, size_t size,
                                 const void* value) {
  with_kernel(original, [](auto& kernel) {
    if (kernel.twin) kernel.twin->give_up(" uses clSetKernelExecInfo");
  });
  return cl.clSetKernelExecInfo(original, name, size, value);
}

void* CL_API_CALL find_extension(cl_platform_id platform, const char* name) {
  void* function = cl.clGetExtensionFunctionAddressForPlatform(platform, name);
  const auto starts = [&](const char* prefix) {
    return function != nullptr && name != nullptr && std::string_view(name).rfind(prefix, 0) == 0;
  };
  if (starts("clSetKernel")) sets_past_layers = true;
  if (starts("clCommandNDRangeKernel")) {
    note_gap_in_all("partly checked: launches from a command buffer are not seen");
  }
  return function;
}

cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel original, cl_uint dimensions,
                          const size_t* offset, const size_t* global, const size_t* local,
                          cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  bool launched = false;
  std::shared_ptr<TwinKernel> twin;
  std::string gap;
  with_kernel(original, [&](auto& kernel) {
    twin = kernel.twin;
    if (!twin) return;
    if (sets_past_layers) twin->give_up(" may get its arguments through an extension");
    launched =
        twin->launch(kernel.arguments,
                     {queue, dimensions, offset, global, local, wait_count, wait_list, event}, gap);
  });
  if (launched) return CL_SUCCESS;
  const cl_int status = cl.clEnqueueNDRangeKernel(queue, original, dimensions, offset, global,
                                                  local, wait_count, wait_list, event);
  if (status == CL_SUCCESS && (!twin || !twin->is_of_known_program())) {
    static std::once_flag said;
    if_heap_allows([&] {
      std::call_once(said, [&] {
        Coverage({ask_text(cl.clGetKernelInfo, original, CL_KERNEL_FUNCTION_NAME)})
            .note_gap("its program, and perhaps others, was made where the layer could not see");
      });
    });
  }
  if (status == CL_SUCCESS && !gap.empty()) if_heap_allows([&] { twin->note_gap(gap); });
  return status;
}

cl_int CL_API_CALL launch_task(cl_command_queue queue, cl_kernel original, cl_uint wait_count,
                               const cl_event* wait_list, cl_event* event) {
  const size_t one = 1;
  return launch(queue, original, 1, nullptr, &one, &one, wait_count, wait_list, event);
}

}  // namespace

void intercept_launches(cl_icd_dispatch& table) {
  beneath = table;
  intercept(table.clCreateKernel, create);
  intercept(table.clCreateKernelsInProgram, create_all);
  intercept(table.clCloneKernel, clone);
  intercept(table.clSetKernelExecInfo, set_exec_info);
  intercept(table.clGetExtensionFunctionAddressForPlatform, find_extension);
  intercept(table.clEnqueueNDRangeKernel, launch);
  intercept(table.clEnqueueTask, launch_task);
}

}  // namespace plainfault::bounds

void plainfault::layers::opencl::intercept_for_checks(cl_icd_dispatch& table) {
  bounds::intercept_programs(table);
  bounds::intercept_launches(table);
  bounds::intercept_waits(table);
}
