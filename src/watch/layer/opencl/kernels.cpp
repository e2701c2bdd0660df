#include "watch/layer/opencl/kernels.hpp"

#include <unordered_map>

#include "watch/layer/opencl/ask.hpp"

namespace plainfault::layers::opencl {
namespace {

struct Entry {
  unsigned references = 1;
  std::shared_ptr<Kernel> kernel;
};

struct Entries {
  std::mutex mutex;
  std::unordered_map<cl_kernel, Entry> by_handle;
};

// What it gives is released after the lock, since a twin then calls the driver.
std::shared_ptr<Kernel> count(cl_kernel handle, int more_references) {
  Entries& entries = lasting<Entries>();
  const std::lock_guard lock(entries.mutex);
  const auto found = entries.by_handle.find(handle);
  if (found == entries.by_handle.end()) return nullptr;
  std::shared_ptr<Kernel> kernel = found->second.kernel;
  if ((found->second.references += more_references) == 0) entries.by_handle.erase(found);
  return kernel;
}

cl_kernel enrol(cl_kernel handle, const std::shared_ptr<Kernel>& like = nullptr) {
  if (handle == nullptr) return nullptr;
  if_heap_allows([&] {
    Entry entry{1, std::make_shared<Kernel>()};
    entry.kernel->name = std::make_shared<const std::string>(
        ask_text(driver.clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME));
    if (like) {
      const std::lock_guard lock(like->mutex);
      entry.kernel->arguments = like->arguments;
    }
    entry.kernel->arguments.resize(
        ask<cl_uint>(driver.clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS));
    Entries& entries = lasting<Entries>();
    const std::lock_guard lock(entries.mutex);
    std::swap(entries.by_handle[handle], entry);
  });
  return handle;
}

cl_int create_all(cl_program program, cl_uint room, cl_kernel* made, cl_uint* how_many) {
  cl_uint own = 0;
  if (how_many == nullptr) how_many = &own;
  const cl_int status = driver.clCreateKernelsInProgram(program, room, made, how_many);
  for (cl_uint i = 0; status == CL_SUCCESS && made != nullptr && i < *how_many; ++i) enrol(made[i]);
  return status;
}

cl_int note(cl_int status, cl_kernel handle, cl_uint index, std::size_t size, const void* value,
            bool is_svm) {
  const std::shared_ptr<Kernel> kernel = status == CL_SUCCESS ? count(handle, 0) : nullptr;
  if (!kernel) return status;
  const std::lock_guard lock(kernel->mutex);
  if (index >= kernel->arguments.size()) return status;
  Argument& argument = kernel->arguments[index] = {false, is_svm, size, {}};
  if_heap_allows([&] {
    if (value != nullptr) argument.bytes.assign(static_cast<const char*>(value), size);
    argument.is_set = true;
  });
  return status;
}

}  // namespace

const void* Argument::handle() const {
  const void* value = nullptr;
  if (bytes.size() == sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

std::shared_ptr<Kernel> find_kernel(cl_kernel handle) noexcept { return count(handle, 0); }

void intercept_kernels(cl_icd_dispatch& table) {
  intercept(table.clCreateKernel, [](auto... all) { return enrol(driver.clCreateKernel(all...)); });
  intercept(table.clCreateKernelsInProgram, create_all);
  intercept(table.clCloneKernel, [](cl_kernel kernel, cl_int* status) {
    return enrol(driver.clCloneKernel(kernel, status), count(kernel, 0));
  });
  intercept(table.clRetainKernel, [](cl_kernel kernel) {
    count(kernel, 1);
    return driver.clRetainKernel(kernel);
  });
  intercept(table.clReleaseKernel, [](cl_kernel kernel) {
    count(kernel, -1);
    return driver.clReleaseKernel(kernel);
  });
  intercept(table.clSetKernelArg, [](auto kernel, auto index, auto size, auto value) {
    return note(driver.clSetKernelArg(kernel, index, size, value), kernel, index, size, value,
                false);
  });
  intercept(table.clSetKernelArgSVMPointer, [](auto kernel, auto index, auto pointer) {
    return note(driver.clSetKernelArgSVMPointer(kernel, index, pointer), kernel, index,
                sizeof pointer, &pointer, true);
  });
}

}  // namespace plainfault::layers::opencl
