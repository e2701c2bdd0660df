#define ENTRY(name) c_plain_##name
#include "backend/cpu/c_kernels.inc"
