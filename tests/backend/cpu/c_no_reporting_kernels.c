#define PF_REPORTING 0
#define ENTRY(name) c_no_reporting_##name
#include "backend/cpu/c_kernels.inc"
