#include <plainfault/device_checks.hpp>

namespace {

__device__ int element(int index) {
#line 10 "look_up.cu"
  if (!PF_DEVICE_CHECK_INDEX(index, 0, 4)) return -1;
  return 10 * index;
}

template <class T>
__global__ void look_up_kernel(int first, T* out) {
  out[threadIdx.x] = element(first + static_cast<int>(threadIdx.x));
}

}  // namespace

void look_up(PF_DETAIL_GPU(Stream_t) stream, int first, int threads, int* out) {
  look_up_kernel<<<1, threads, 0, stream>>>(first, out);
}
