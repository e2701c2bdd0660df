#define ENTRY(name) c_fast_math_##name
#include "backend/cpu/c_kernels.inc"
