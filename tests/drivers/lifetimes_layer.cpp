// An OpenCL layer that ends the process if a call names an object that the host has released as
// often as it made and retained it. The specification forbids that, and most drivers allow it.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <type_traits>

namespace {

using Table = cl_icd_dispatch;

Table next;
std::mutex mutex;
auto& references = *new std::map<const void*, int>;

template <class T>
constexpr bool is_counted =
    std::is_same_v<T, cl_context> || std::is_same_v<T, cl_command_queue> ||
    std::is_same_v<T, cl_program> || std::is_same_v<T, cl_kernel> || std::is_same_v<T, cl_mem>;

template <class T>
void use(T handle, int more = 0) {
  if constexpr (is_counted<T>) {
    const std::lock_guard lock(mutex);
    const auto found = references.find(handle);
    if (found == references.end()) return;
    if (found->second == 0) {
      std::fprintf(stderr, "a released object is used in %s\n", __PRETTY_FUNCTION__);
      std::_Exit(99);
    }
    found->second += more;
  }
}

template <auto entry, int more, class Result, class... Arguments>
Result checked(Arguments... arguments) {
  (use(arguments, more), ...);
  if constexpr (is_counted<Result>) {
    const Result made = (next.*entry)(arguments...);
    const std::lock_guard lock(mutex);
    if (made != nullptr) references[made] = 1;
    return made;
  } else {
    return (next.*entry)(arguments...);
  }
}

template <int more, auto... entries>
void watch(Table& table) {
  ((table.*entries = checked<entries, more>), ...);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_int clGetLayerInfo(cl_layer_info, std::size_t, void* value, std::size_t*) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  std::memcpy(value, &version, sizeof version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint offered, const Table* target, cl_uint* taken, const Table** dispatch) {
  static Table table;
  *taken = std::min<cl_uint>(offered, sizeof table / sizeof(void*));
  *dispatch = &table;
  std::memcpy(&next, target, *taken * sizeof(void*));
  watch<1, &Table::clRetainContext, &Table::clRetainCommandQueue, &Table::clRetainProgram,
        &Table::clRetainKernel, &Table::clRetainMemObject>(table);
  watch<-1, &Table::clReleaseContext, &Table::clReleaseCommandQueue, &Table::clReleaseProgram,
        &Table::clReleaseKernel, &Table::clReleaseMemObject>(table);
  watch<0, &Table::clCreateContext, &Table::clGetContextInfo, &Table::clCreateCommandQueue,
        &Table::clGetCommandQueueInfo, &Table::clCreateBuffer, &Table::clCreateSubBuffer,
        &Table::clCreateImage, &Table::clGetMemObjectInfo, &Table::clSetMemObjectDestructorCallback,
        &Table::clSVMAlloc, &Table::clSVMFree, &Table::clCreateProgramWithSource,
        &Table::clBuildProgram, &Table::clGetProgramInfo, &Table::clGetProgramBuildInfo,
        &Table::clCreateKernel, &Table::clGetKernelInfo, &Table::clGetKernelArgInfo,
        &Table::clSetKernelArg, &Table::clEnqueueNDRangeKernel, &Table::clEnqueueReadBuffer,
        &Table::clEnqueueWriteBuffer, &Table::clEnqueueMarkerWithWaitList, &Table::clFlush,
        &Table::clFinish>(table);
  return CL_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
