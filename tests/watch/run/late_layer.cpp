// An OpenCL layer of the user's. It acts as a driver that runs out of memory at a launch,
// or with LOSE_DEVICE set, as one whose device fails.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_int clGetLayerInfo(cl_layer_info, std::size_t, void* value, std::size_t*) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  std::memcpy(value, &version, sizeof version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint offered, const cl_icd_dispatch*, cl_uint* taken,
                   const cl_icd_dispatch** dispatch) {
  static cl_icd_dispatch table;
  table.clEnqueueTask = [](auto...) { return CL_MEM_OBJECT_ALLOCATION_FAILURE; };
  if (std::getenv("LOSE_DEVICE") != nullptr)
    table.clFinish = [](cl_command_queue) { return CL_OUT_OF_RESOURCES; };
  *taken = std::min<cl_uint>(offered, sizeof table / sizeof(void*));
  *dispatch = &table;
  return CL_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
