// An OpenCL layer of the user's. It acts as a driver that runs out of memory at a launch,
// or with LOSE_DEVICE set, as one whose device fails. With RETURN_LATE set, the first launch of a
// range returns only once the driver has a second.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <thread>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_int clGetLayerInfo(cl_layer_info, std::size_t, void* value, std::size_t*) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  std::memcpy(value, &version, sizeof version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint offered, const cl_icd_dispatch* beneath, cl_uint* taken,
                   const cl_icd_dispatch** dispatch) {
  static cl_icd_dispatch table;
  table.clEnqueueTask = [](auto...) { return CL_MEM_OBJECT_ALLOCATION_FAILURE; };
  if (std::getenv("LOSE_DEVICE") != nullptr)
    table.clFinish = [](cl_command_queue) { return CL_OUT_OF_RESOURCES; };
  static const auto enqueue = beneath->clEnqueueNDRangeKernel;
  static std::atomic<int> launches{0};
  if (std::getenv("RETURN_LATE") != nullptr) {
    table.clEnqueueNDRangeKernel = [](auto... all) {
      const cl_int status = enqueue(all...);
      if (++launches != 1) return status;
      do std::this_thread::sleep_for(std::chrono::milliseconds(200));
      while (launches == 1);
      return status;
    };
  }
  *taken = std::min<cl_uint>(offered, sizeof table / sizeof(void*));
  *dispatch = &table;
  return CL_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
