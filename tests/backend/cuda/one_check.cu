// The template whose growth footprint.cmake holds: it copies the rows of a table that `ids` names.
#include <plainfault/kernel.h>

template <class T>
__global__ void rows(const T* table, const int* ids, float* y, long width, long height,
                     plainfault::Channel faults) {
  const long column = blockIdx.y * static_cast<long>(blockDim.x) + threadIdx.x;
  if (column >= width) return;
  const int row = ids[blockIdx.x];
  if (CHECKED && !PF_CHECK_INDEX(faults, row, 0, height)) return;
  y[blockIdx.x * width + column] = table[row * width + column];
}

template __global__ void rows(const float*, const int*, float*, long, long, plainfault::Channel);
template __global__ void rows(const short*, const int*, float*, long, long, plainfault::Channel);
