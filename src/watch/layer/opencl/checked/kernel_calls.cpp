// The calls that make kernels, set their arguments and launch them.
#include <algorithm>
#include <atomic>

#include "watch/layer/opencl/checked/twin_kernel.hpp"

namespace plainfault::bounds {
namespace {

using layers::if_heap_allows;

struct Entry {
  unsigned references = 1;
  cl_program program = nullptr;
  /// Null if it runs unchecked.
  std::shared_ptr<Kernel> kernel;
};

struct Entries {
  std::mutex mutex;
  std::map<cl_kernel, Entry> by_handle;
  /// The size of each SVM allocation.
  std::map<std::uintptr_t, std::size_t> svm;
};

// An extension's functions go straight to the driver, past every layer.
std::atomic<bool> sets_past_layers{false};
std::atomic<bool> launches_past_layers{false};
constexpr char command_buffers[] = "partly checked: launches from a command buffer are not seen";

Entry entry_of(cl_kernel original, int more_references = 0) {
  Entries& entries = lasting<Entries>();
  const std::lock_guard lock(entries.mutex);
  const auto found = entries.by_handle.find(original);
  if (found == entries.by_handle.end()) return {};
  found->second.references += more_references;
  Entry entry = found->second;
  if (entry.references == 0) entries.by_handle.erase(found);
  return entry;
}

void enrol(cl_kernel original, Entry entry) {
  hold_program(entry.program);
  Entries& entries = lasting<Entries>();
  const std::lock_guard lock(entries.mutex);
  std::swap(entries.by_handle[original], entry);
}

std::shared_ptr<Kernel> kernel_for(cl_program original_program, cl_kernel original) {
  const auto program = program_of(original_program);
  if (!program || !program->rewritten().refusal.empty()) return nullptr;
  if (launches_past_layers) program->note_gap(command_buffers);
  const std::string name = ask_text(cl.clGetKernelInfo, original, CL_KERNEL_FUNCTION_NAME);
  const auto count = ask<cl_uint>(cl.clGetKernelInfo, original, CL_KERNEL_NUM_ARGS);
  for (const rewriter::Kernel& kernel : program->rewritten().kernels) {
    if (kernel.name == name && kernel.objects.size() == count) {
      return std::make_shared<Kernel>(program, kernel);
    }
  }
  program->note_gap("the driver and Clang read " + name + " differently");
  return nullptr;
}

cl_kernel CL_API_CALL create(cl_program program, const char* name, cl_int* status) {
  cl_kernel made = cl.clCreateKernel(program, name, status);
  if (made != nullptr)
    if_heap_allows([&] { enrol(made, {1, program, kernel_for(program, made)}); });
  return made;
}

cl_int CL_API_CALL create_all(cl_program program, cl_uint room, cl_kernel* made, cl_uint* count) {
  cl_uint own_count = 0;
  if (count == nullptr) count = &own_count;
  const cl_int status = cl.clCreateKernelsInProgram(program, room, made, count);
  for (cl_uint i = 0; status == CL_SUCCESS && made != nullptr && i < *count; ++i) {
    if_heap_allows([&] { enrol(made[i], {1, program, kernel_for(program, made[i])}); });
  }
  return status;
}

cl_kernel CL_API_CALL clone(cl_kernel original, cl_int* status) {
  cl_kernel made = cl.clCloneKernel(original, status);
  if (const Entry entry = entry_of(original); made != nullptr && entry.kernel) {
    if_heap_allows([&] { enrol(made, {1, entry.program, entry.kernel->clone()}); });
  }
  return made;
}

cl_int CL_API_CALL retain(cl_kernel original) {
  entry_of(original, 1);
  return cl.clRetainKernel(original);
}

cl_int CL_API_CALL release(cl_kernel original) {
  if (const Entry entry = entry_of(original, -1); entry.references == 0)
    drop_program(entry.program);
  return cl.clReleaseKernel(original);
}

cl_int CL_API_CALL set_argument(cl_kernel original, cl_uint index, size_t size, const void* value) {
  const cl_int status = cl.clSetKernelArg(original, index, size, value);
  const auto kernel = entry_of(original).kernel;
  if (status != CL_SUCCESS || !kernel) return status;
  Argument argument;
  if_heap_allows([&] {
    const auto* bytes = static_cast<const char*>(value);
    argument = {true, size, {bytes, bytes + (value != nullptr ? size : 0)}};
  });
  kernel->set(index, std::move(argument));
  return status;
}

cl_int CL_API_CALL set_svm_argument(cl_kernel original, cl_uint index, const void* pointer) {
  const cl_int status = cl.clSetKernelArgSVMPointer(original, index, pointer);
  const auto kernel = entry_of(original).kernel;
  if (status != CL_SUCCESS || !kernel) return status;
  Argument argument{pointer == nullptr, 0, {}, true, pointer};
  {
    Entries& entries = lasting<Entries>();
    const std::lock_guard lock(entries.mutex);
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    if (const auto next = entries.svm.upper_bound(address); next != entries.svm.begin()) {
      const auto [start, size] = *std::prev(next);
      if (address - start < size) argument = {true, size, {}, true, pointer, address - start};
    }
  }
  kernel->set(index, std::move(argument));
  return status;
}

cl_int CL_API_CALL set_exec_info(cl_kernel original, cl_kernel_exec_info name, size_t size,
                                 const void* value) {
  if (const auto kernel = entry_of(original).kernel) kernel->give_up(" uses clSetKernelExecInfo");
  return cl.clSetKernelExecInfo(original, name, size, value);
}

void* CL_API_CALL allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t size,
                               cl_uint alignment) {
  void* pointer = cl.clSVMAlloc(context, flags, size, alignment);
  if (pointer == nullptr) return nullptr;
  Entries& entries = lasting<Entries>();
  const std::lock_guard lock(entries.mutex);
  const auto start = reinterpret_cast<std::uintptr_t>(pointer);
  entries.svm.erase(entries.svm.lower_bound(start), entries.svm.lower_bound(start + size));
  if_heap_allows([&] { entries.svm[start] = size; });
  return pointer;
}

void forget_svm(void* const* pointers, cl_uint count) {
  Entries& entries = lasting<Entries>();
  const std::lock_guard lock(entries.mutex);
  for (cl_uint i = 0; pointers != nullptr && i < count; ++i) {
    entries.svm.erase(reinterpret_cast<std::uintptr_t>(pointers[i]));
  }
}

void CL_API_CALL free_svm(cl_context context, void* pointer) {
  forget_svm(&pointer, 1);
  cl.clSVMFree(context, pointer);
}

cl_int CL_API_CALL enqueue_free_svm(cl_command_queue queue, cl_uint count, void** pointers,
                                    void(CL_CALLBACK* free)(cl_command_queue, cl_uint, void**,
                                                            void*),
                                    void* data, cl_uint wait_count, const cl_event* wait_list,
                                    cl_event* event) {
  forget_svm(pointers, count);
  return cl.clEnqueueSVMFree(queue, count, pointers, free, data, wait_count, wait_list, event);
}

void* CL_API_CALL find_extension(cl_platform_id platform, const char* name) {
  void* function = cl.clGetExtensionFunctionAddressForPlatform(platform, name);
  const auto starts = [&](const char* prefix) {
    return std::string_view(name).rfind(prefix, 0) == 0;
  };
  if (function != nullptr && name != nullptr && starts("clSetKernel")) {
    sets_past_layers = true;
  }
  if (function != nullptr && name != nullptr && starts("clCommandNDRangeKernel")) {
    launches_past_layers = true;
    Entries& entries = lasting<Entries>();
    const std::lock_guard lock(entries.mutex);
    for (const auto& each : entries.by_handle) {
      const auto& kernel = each.second.kernel;
      if (kernel) if_heap_allows([&] { kernel->program().note_gap(command_buffers); });
    }
  }
  return function;
}

cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel original, cl_uint dimensions,
                          const size_t* offset, const size_t* global, const size_t* local,
                          cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const auto kernel = entry_of(original).kernel;
  if (!kernel) {
    return cl.clEnqueueNDRangeKernel(queue, original, dimensions, offset, global, local, wait_count,
                                     wait_list, event);
  }
  if (sets_past_layers) kernel->give_up(" may get its arguments through an extension");
  return kernel->launch(original,
                        {queue, dimensions, offset, global, local, wait_count, wait_list, event});
}

cl_int CL_API_CALL launch_task(cl_command_queue queue, cl_kernel original, cl_uint wait_count,
                               const cl_event* wait_list, cl_event* event) {
  const size_t one = 1;
  return launch(queue, original, 1, nullptr, &one, &one, wait_count, wait_list, event);
}

}  // namespace

void intercept_kernels(cl_icd_dispatch& table) {
  intercept(table.clCreateKernel, create);
  intercept(table.clCreateKernelsInProgram, create_all);
  intercept(table.clCloneKernel, clone);
  intercept(table.clRetainKernel, retain);
  intercept(table.clReleaseKernel, release);
  intercept(table.clSetKernelArg, set_argument);
  intercept(table.clSetKernelArgSVMPointer, set_svm_argument);
  intercept(table.clSetKernelExecInfo, set_exec_info);
  intercept(table.clSVMAlloc, allocate_svm);
  intercept(table.clSVMFree, free_svm);
  intercept(table.clEnqueueSVMFree, enqueue_free_svm);
  intercept(table.clGetExtensionFunctionAddressForPlatform, find_extension);
  intercept(table.clEnqueueNDRangeKernel, launch);
  intercept(table.clEnqueueTask, launch_task);
}

}  // namespace plainfault::bounds
