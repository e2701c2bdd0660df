// Each kernel's name says what the rewriter should make of it.
#include <cuda_pipeline.h>

#include <cassert>

struct View {
  float* data;
  long stride;
  const int* rows;
};

struct Link {
  const Link* next;
  float value;
};

__device__ float mutable_scale;
__constant__ float constant_scale;

__device__ __noinline__ float first_of(const float* values) { return values[threadIdx.x]; }

extern "C" {

__global__ void gather(const float* in, const int* ids, float* out) {
  out[threadIdx.x] = in[ids[threadIdx.x]];  // line: gather
}

__global__ void by_struct(View view) { view.data[view.rows[threadIdx.x] * view.stride] += 1; }

__global__ void atomics(int* counts, const int* keys, float4* wide) {
  wide[atomicAdd(&counts[keys[threadIdx.x]], 1)] = {1, 2, 3, 4};
}

__global__ void tiled(const float* in, float* out, int shift) {
  __shared__ float tile[64];
  __pipeline_memcpy_async(&tile[threadIdx.x], &in[threadIdx.x], 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x + shift];
}

__global__ void asserts(const int* ids, float* out, int size) {
  assert(ids[threadIdx.x] >= 0);
  assert(ids[threadIdx.x] < size);
  __syncthreads();
  out[ids[threadIdx.x]] = 1;
}

__global__ void asserts_in_a_spin(volatile int* flag, int size) {
  assert(size > 0);
  while (*flag == 0) continue;
}

__global__ void asserts_at_a_counted_barrier(int size) {
  assert(size > 0);
  asm volatile("bar.sync 1, 64;");
}

__global__ void loaded_pointer(float* const* tables, float* out) { *out = tables[threadIdx.x][0]; }

__global__ void list(const Link* link, float* out) {
  float sum = 0;
#pragma unroll 1
  for (; link != nullptr; link = link->next) sum += link->value;
  *out = sum;
}

__global__ void either(float* a, float* b) { (threadIdx.x % 2 != 0 ? a : b)[threadIdx.x] = 0; }

__global__ void in_a_function(const float* in, float* out) { *out = first_of(in); }

__global__ void many_votes(const unsigned* keys, unsigned* out) {
  unsigned alike = ~0U;
#pragma unroll
  for (int bit = 0; bit < 16; ++bit) alike &= __ballot_sync(~0U, keys[threadIdx.x] >> bit & 1);
  out[threadIdx.x] = alike;
}

__global__ void with_variable(float* out) { *out = mutable_scale; }

__global__ void with_constant(float* out) { *out = constant_scale; }

__global__ void through_pointer(float (*function)(const float*), float* out) {
  *out = function(out);
}
}
