// Kernels that could mislead the checks. awkward_kernels.py launches them.
#undef NDEBUG
#include <cassert>

__device__ __noinline__ int from_shared(int index) {
  __shared__ int table[32];
  table[threadIdx.x] = index;
  __syncthreads();
  return table[index];
}

__device__ __noinline__ int peek(int* flag) { return atomicCAS(flag, 2, 2); }

extern "C" {

__global__ void search(const int* keys, long first, long* found) {
  long index = first;
#pragma unroll 1
  while (keys[index] != 7) ++index;  // line: search
  *found = index;
}

__global__ void loaded_row(char* const* rows, long column) { rows[0][column] = 1; }

__global__ void copy(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x]; }

__global__ void flip(int* begin, long add, int* end) {
  const int i = threadIdx.x;
  begin[i] = end[-1 - i] + add;
}

__global__ void count(const int* keys, int* out) {
  __shared__ int bins[32];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[keys[threadIdx.x]], 1);  // line: count
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];
}

__global__ void shared_in_function(int* out, int index) { *out = from_shared(index); }

__global__ void generic_shared(int* out, int index) {
  __shared__ int tile[32];
  asm volatile("st.u32 [%0], 1;" ::"l"(tile + index) : "memory");
  *out = tile[0];
}

__global__ void wait_with_fence(int* flag) {
  assert(threadIdx.x != 32);
  if (threadIdx.x == 32) *flag = 1;
  while (threadIdx.x == 0 && *flag == 0) __threadfence();
}

__global__ void wait_in_function(int* flag) {
  assert(threadIdx.x != 32);
  if (threadIdx.x == 32) *flag = 1;
  while (threadIdx.x == 0 && peek(flag) == 0) continue;
}

// This is how Triton adds 0.
__global__ void wait_by_adding(int* flag) {
  assert(threadIdx.x != 32);
  if (threadIdx.x == 32) *flag = 1;
  for (int seen = threadIdx.x; seen == 0;) {
    asm volatile("{.reg .b32 z; mov.b32 z, 0; atom.global.gpu.acq_rel.add.u32 %0, [%1], z;}"
                 : "=r"(seen)
                 : "l"(flag));
  }
}

__global__ void put(int* out, long index) { out[index] = 1; }  // line: put
}
