#include "doubles/cuda/runtime/call.hpp"

using namespace cuda_double;

namespace {

void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  if (kind == cudaMemcpyHostToDevice) {
    DRIVER(cuMemcpyHtoDAsync, address(to), from, bytes, stream);
  } else if (kind == cudaMemcpyDeviceToHost) {
    DRIVER(cuMemcpyDtoHAsync, to, address(from), bytes, stream);
  } else if (kind == cudaMemcpyDeviceToDevice) {
    DRIVER(cuMemcpyDtoDAsync, address(to), address(from), bytes, stream);
  } else {
    DRIVER(cuMemcpyAsync, address(to), address(from), bytes, stream);
  }
}

void describe(cudaPointerAttributes& out, const void* pointer) {
  unsigned type = 0, managed = 0;
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                 CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                 CU_POINTER_ATTRIBUTE_HOST_POINTER};
  void* answers[] = {&type, &managed, &out.device, &out.devicePointer, &out.hostPointer};
  DRIVER(cuPointerGetAttributes, 5, asked, answers, address(pointer));
  out.type = managed != 0 ? cudaMemoryTypeManaged : static_cast<cudaMemoryType>(type);
}

}  // namespace

API(cudaMemGetInfo, context, (size_t * free, size_t* total), { DRIVER(cuMemGetInfo, free, total); })

API(cudaMalloc, context, (void** out, size_t bytes), {
  *out = nullptr;
  if (bytes != 0) DRIVER(cuMemAlloc, as<CUdeviceptr>(out), bytes);
})

API(cudaMallocPitch, context, (void** out, size_t* pitch, size_t width, size_t height),
    { DRIVER(cuMemAllocPitch, as<CUdeviceptr>(out), pitch, width, height, 4); })
API(cudaMallocManaged, context, (void** out, size_t bytes, unsigned flags),
    { DRIVER(cuMemAllocManaged, as<CUdeviceptr>(out), bytes, flags); })
API(cudaMallocAsync, context, (void** out, size_t bytes, cudaStream_t stream),
    { DRIVER(cuMemAllocAsync, as<CUdeviceptr>(out), bytes, stream); })
API(cudaMallocHost, context, (void** out, size_t bytes), { DRIVER(cuMemHostAlloc, out, bytes, 0); })
API(cudaHostAlloc, context, (void** out, size_t bytes, unsigned flags),
    { DRIVER(cuMemHostAlloc, out, bytes, flags); })
API(cudaHostRegister, context, (void* pointer, size_t bytes, unsigned flags),
    { DRIVER(cuMemHostRegister, pointer, bytes, flags); })
API(cudaHostGetDevicePointer, context, (void** out, void* pointer, unsigned flags),
    { DRIVER(cuMemHostGetDevicePointer, as<CUdeviceptr>(out), pointer, flags); })
API(cudaFree, context, (void* pointer), { DRIVER(cuMemFree, address(pointer)); })
API(cudaFreeAsync, context, (void* pointer, cudaStream_t stream),
    { DRIVER(cuMemFreeAsync, address(pointer), stream); })
API(cudaFreeHost, context, (void* pointer), { DRIVER(cuMemFreeHost, pointer); })
API(cudaHostUnregister, context, (void* pointer), { DRIVER(cuMemHostUnregister, pointer); })
API(cudaPointerGetAttributes, init, (cudaPointerAttributes * out, const void* pointer),
    { describe(*out, pointer); })

API(cudaDeviceGetMemPool, init, (cudaMemPool_t * pool, int device),
    { DRIVER(cuDeviceGetMemPool, pool, device); })
API(cudaDeviceGetDefaultMemPool, init, (cudaMemPool_t * pool, int device),
    { DRIVER(cuDeviceGetDefaultMemPool, pool, device); })
API(cudaMemPoolTrimTo, init, (cudaMemPool_t pool, size_t keep),
    { DRIVER(cuMemPoolTrimTo, pool, keep); })
API(cudaMemPoolGetAttribute, init, (cudaMemPool_t pool, cudaMemPoolAttr which, void* value),
    { DRIVER(cuMemPoolGetAttribute, pool, static_cast<CUmemPool_attribute>(which), value); })
API(cudaMemPoolSetAttribute, init, (cudaMemPool_t pool, cudaMemPoolAttr which, void* value),
    { DRIVER(cuMemPoolSetAttribute, pool, static_cast<CUmemPool_attribute>(which), value); })

API(cudaMemcpy, context, (void* to, const void* from, size_t bytes, cudaMemcpyKind kind), {
  if (kind == cudaMemcpyHostToDevice) {
    DRIVER(cuMemcpyHtoD, address(to), from, bytes);
  } else if (kind == cudaMemcpyDeviceToHost) {
    DRIVER(cuMemcpyDtoH, to, address(from), bytes);
  } else {
    DRIVER(cuMemcpy, address(to), address(from), bytes);
  }
})

API(cudaMemcpyAsync, context,
    (void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream),
    { copy(to, from, bytes, kind, stream); })

API(cudaMemcpyPeerAsync, context,
    (void* to, int to_device, const void* from, int from_device, size_t bytes, cudaStream_t stream),
    {
      DRIVER(cuMemcpyPeerAsync, address(to), primary_context(to_device), address(from),
             primary_context(from_device), bytes, stream);
    })

API(cudaMemset, context, (void* pointer, int value, size_t bytes),
    { DRIVER(cuMemsetD8, address(pointer), static_cast<unsigned char>(value), bytes); })
API(cudaMemsetAsync, context, (void* pointer, int value, size_t bytes, cudaStream_t stream), {
  DRIVER(cuMemsetD8Async, address(pointer), static_cast<unsigned char>(value), bytes, stream);
})
