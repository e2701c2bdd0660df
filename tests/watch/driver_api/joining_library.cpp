// As it is loaded, this library waits for another thread's calls to CUDA. So it holds the dynamic
// linker's lock meanwhile.
#include <cuda.h>

#include <cstdio>
#include <thread>

namespace {

[[gnu::constructor]] void start() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  std::thread([=] {
    CUdeviceptr address = 0;
    cuCtxSetCurrent(context);
    cuMemAlloc(&address, 16);
    cuMemsetD8Async(address, 0, 16, CU_STREAM_PER_THREAD);
    std::printf("waited %d\n", cuStreamSynchronize(CU_STREAM_PER_THREAD));
  }).join();
}

}  // namespace
