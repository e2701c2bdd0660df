// The code on the page about replacing assert. It is compiled, and not run.
#include <plainfault/device_checks.hpp>  // Link plainfault::plainfault.

__global__ void gather(float* y, const float* x, const int* ids, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (!PF_DEVICE_CHECK_INDEX(ids[i], 0, size)) return;  // It was assert(ids[i] < size).
  y[i] = x[ids[i]];
}

void wait(cudaStream_t stream) {
  plainfault::device_checks::synchronize(stream);  // It was cudaStreamSynchronize(stream).
}
