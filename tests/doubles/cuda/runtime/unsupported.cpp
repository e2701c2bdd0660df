// Each function that the other files leave out gives cudaErrorNotSupported, so that a library that
// imports it still loads.
#define ROW(name, ...) \
  extern "C" __attribute__((weak, visibility("default"))) int name() { return 801; }

#include "runtime_functions.inc"
ROW(cudaProfilerStart, )
ROW(cudaProfilerStop, )
