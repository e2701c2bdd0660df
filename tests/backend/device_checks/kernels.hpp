// Kernels with checks that take no channel, from three source files. Each call queues one launch,
// in which thread i has the index `first` + i.
#pragma once

#include <cuda_runtime_api.h>

/// Writes table[index] of a table of 4, or -1, through a device function in a template.
void look_up(cudaStream_t stream, int first, int threads, int* out);
/// Uses each of the other checks once, on the index.
void check_each_way(cudaStream_t stream, int first, int* out);
/// Its check is that the index is even. It is in a shared library that hides its other symbols.
__attribute__((visibility("default"))) void require_even(cudaStream_t stream, int first);
