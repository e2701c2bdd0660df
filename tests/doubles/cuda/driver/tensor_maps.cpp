// Maps for the tensor memory accelerator. They are checked as cuda.h says, and never used.
#include "doubles/cuda/driver/call.hpp"

using namespace cuda_double;

API(cuTensorMapEncodeTiled, context,
    (CUtensorMap * map, CUtensorMapDataType type, cuuint32_t rank, void* address,
     const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
     const cuuint32_t* steps, CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion,
     CUtensorMapFloatOOBfill),
    {
      require(map != nullptr && reinterpret_cast<CUdeviceptr>(map) % 64 == 0);
      require(type <= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ && rank >= 1 && rank <= 5);
      require(reinterpret_cast<CUdeviceptr>(address) % 16 == 0);
      for (cuuint32_t axis = 0; axis < rank; ++axis) {
        require(sizes[axis] - 1 < 1ULL << 32 && box[axis] - 1 < 256 && steps[axis] - 1 < 8);
        require(axis == 0 || (strides[axis - 1] % 16 == 0 && strides[axis - 1] < 1ULL << 40));
      }
      *map = {{reinterpret_cast<cuuint64_t>(address)}};
    })
