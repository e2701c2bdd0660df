#include <plainfault/device_checks.hpp>

#include "kernels.hpp"

__global__ void even(int index) { PF_DEVICE_CHECK(index % 2 == 0, "{} is odd", index); }

void require_even(cudaStream_t stream, int first) { even<<<1, 1, 0, stream>>>(first); }
