// Kernels that have few registers to spare, and compile with `assert` in place of each check.
#include <plainfault/kernel.h>

// Two full blocks on a multiprocessor leave each thread 32.
__global__ void __launch_bounds__(1024, 2)
    count(int* bins, const int* values, int size, plainfault::Channel faults) {
  const int value = values[threadIdx.x];
  if (PF_CHECK(faults, value != 13, "{} is {}", value, "unlucky")) {
    atomicAdd(bins + PF_SAFE_INDEX(faults, value, 0, size), 1);
  }
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
// The first warp group keeps the least that CUDA allows, and the other two take the rest.
__global__ void __launch_bounds__(384, 1)
    specialised(float* y, const int* ids, int size, int steps, plainfault::Channel faults) {
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
    for (int k = 0; k < steps; ++k) y[PF_SAFE_INDEX_AT(faults, ids[k], 0, size, k)] = 0;
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
    y[threadIdx.x] = 1;
  }
}
#endif
