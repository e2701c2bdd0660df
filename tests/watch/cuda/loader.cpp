// Usage: loader linked | open|deep|global|apart LIBRARY
// Gets the driver in one of the ways that programs do, starts it, and allocates if it can.
#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <string>

int main(int argc, char** argv) {
  const std::string way = argc > 1 ? argv[1] : "";
  void* driver = RTLD_DEFAULT;
  if (way != "linked") {
    const int scope = way == "deep" ? RTLD_DEEPBIND : way == "global" ? RTLD_GLOBAL : RTLD_LOCAL;
    driver = way == "apart" ? dlmopen(LM_ID_NEWLM, argv[2], RTLD_NOW)
                            : dlopen(argv[2], RTLD_NOW | scope);
    if (driver == nullptr) {
      std::puts(dlerror());
      return 3;
    }
    if (way == "global") driver = RTLD_DEFAULT;
  }
#define CALL(name, ...) reinterpret_cast<decltype(&(name))>(dlsym(driver, #name))(__VA_ARGS__)
  int version = 0;
  CALL(cuDriverGetVersion, &version);
  const CUresult status = CALL(cuInit, 0);
  Dl_info launch = {};
  dladdr(dlsym(driver, "cuLaunchKernel"), &launch);
  std::printf("version %d, cuInit %d\n%s\n", version, status, launch.dli_fname);
  if (status != CUDA_SUCCESS) return 0;
  CUcontext context = nullptr;
  CUdeviceptr memory = 0;
  CALL(cuDevicePrimaryCtxRetain, &context, 0);
  CALL(cuCtxSetCurrent, context);
  return CALL(cuMemAlloc_v2, &memory, 1 << 20);
}
