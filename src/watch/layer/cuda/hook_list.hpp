// The driver's functions that the front has too.
#pragma once

#include "watch/layer/cuda/handlers.hpp"

// Each is its name, the suffix of its version, and its handler. PF_BOTH adds the variant for the
// per-thread default stream. All of these are in CUDA 12.4's driver. Each takes at most six
// integers or pointers, which come in registers, so one signature serves them all.
// clang-format off
#define PF_BOTH(each, name, version, thread, handler) \
  each(name, version, handler) each(name, version##thread, handler)

#define PF_HOOKS(each)                                                  \
  each(cuInit, , init)                                                  \
  each(cuGetProcAddress, , look_up)                                     \
  each(cuGetProcAddress, _v2, look_up)                                  \
  each(cuCtxDestroy, , destroy_context)                                 \
  each(cuCtxDestroy, _v2, destroy_context)                              \
  each(cuDevicePrimaryCtxRelease, , end_primary_context)                \
  each(cuDevicePrimaryCtxRelease, _v2, end_primary_context)             \
  each(cuDevicePrimaryCtxReset, , reset_primary_context)                \
  each(cuDevicePrimaryCtxReset, _v2, reset_primary_context)             \
  each(cuDeviceTotalMem, _v2, total_memory)                             \
  each(cuMemGetInfo, _v2, memory_info)                                  \
  each(cuMemPoolCreate, , create_pool)                                  \
  each(cuDeviceGetDefaultMemPool, , pool_of_device)                     \
  each(cuDeviceGetMemPool, , pool_of_device)                            \
  each(cuMemAlloc, _v2, allocate)                                       \
  each(cuMemAllocPitch, _v2, allocate_pitched)                          \
  each(cuMemAllocManaged, , allocate_managed)                           \
  each(cuMemHostAlloc, , allocate_pinned)                               \
  each(cuMemAllocHost, _v2, allocate_pinned)                            \
  each(cuMemHostRegister, , pin)                                        \
  each(cuMemHostRegister, _v2, pin)                                     \
  PF_BOTH(each, cuMemAllocAsync, , _ptsz, allocate_in_order)            \
  PF_BOTH(each, cuMemAllocFromPoolAsync, , _ptsz, allocate_from_pool)   \
  each(cuMemFree, _v2, free_memory)                                     \
  each(cuMemFreeHost, , free_memory)                                    \
  each(cuMemHostUnregister, , free_memory)                              \
  PF_BOTH(each, cuMemFreeAsync, , _ptsz, free_in_order)                 \
  each(cuExternalMemoryGetMappedBuffer, , map_external)                 \
  each(cuGraphicsResourceGetMappedPointer, _v2, map_external)           \
  each(cuModuleGetGlobal, _v2, find_global)                             \
  each(cuLibraryGetGlobal, , find_global)                               \
  each(cuMemCreate, , create_physical)                                  \
  each(cuMemRetainAllocationHandle, , retain_physical)                  \
  each(cuMemRelease, , release_physical)                                \
  each(cuMemMap, , map)                                                 \
  each(cuMemUnmap, , unmap)                                             \
  PF_BOTH(each, cuLaunchKernelEx, , _ptsz, launch_configured)           \
  PF_BOTH(each, cuGraphLaunch, , _ptsz, launch_graph)                   \
  PF_BOTH(each, cuMemcpyAsync, , _ptsz, queue_copy<3>)                  \
  PF_BOTH(each, cuMemcpyHtoDAsync, _v2, _ptsz, queue_copy<3>)           \
  PF_BOTH(each, cuMemcpyDtoHAsync, _v2, _ptsz, queue_copy<3>)           \
  PF_BOTH(each, cuMemcpyDtoDAsync, _v2, _ptsz, queue_copy<3>)           \
  PF_BOTH(each, cuMemcpyPeerAsync, , _ptsz, queue_copy<5>)              \
  PF_BOTH(each, cuMemcpy2DAsync, _v2, _ptsz, queue_copy<1>)             \
  PF_BOTH(each, cuMemcpy3DAsync, _v2, _ptsz, queue_copy<1>)             \
  PF_BOTH(each, cuMemcpy3DPeerAsync, , _ptsz, queue_copy<1>)            \
  PF_BOTH(each, cuMemsetD8Async, , _ptsz, queue_copy<3>)                \
  PF_BOTH(each, cuMemsetD16Async, , _ptsz, queue_copy<3>)               \
  PF_BOTH(each, cuMemsetD32Async, , _ptsz, queue_copy<3>)               \
  PF_BOTH(each, cuMemsetD2D8Async, , _ptsz, queue_copy<5>)              \
  PF_BOTH(each, cuMemsetD2D16Async, , _ptsz, queue_copy<5>)             \
  PF_BOTH(each, cuMemsetD2D32Async, , _ptsz, queue_copy<5>)             \
  PF_BOTH(each, cuStreamWaitValue32, _v2, _ptsz, queue_wait)            \
  PF_BOTH(each, cuStreamWaitValue64, _v2, _ptsz, queue_wait)            \
  PF_BOTH(each, cuStreamBatchMemOp, _v2, _ptsz, queue_wait)             \
  PF_BOTH(each, cuLaunchHostFunc, , _ptsz, queue_wait)                  \
  PF_BOTH(each, cuStreamAddCallback, , _ptsz, queue_wait)               \
  each(cuModuleUnload, , unload)                                        \
  each(cuLibraryUnload, , unload)                                       \
  each(cuStreamDestroy, , destroy_stream)                               \
  each(cuStreamDestroy, _v2, destroy_stream)                            \
  PF_BOTH(each, cuStreamSynchronize, , _ptsz, wait_for_stream)          \
  each(cuCtxSynchronize, , wait_for_current_context)                    \
  PF_BOTH(each, cuStreamQuery, , _ptsz, ask_stream)                     \
  each(cuEventQuery, , ask_event)                                       \
  each(cuEventSynchronize, , may_wait)                                  \
  PF_BOTH(each, cuMemcpy, , _ptds, may_wait)                            \
  PF_BOTH(each, cuMemcpyHtoD, _v2, _ptds, may_wait)                     \
  PF_BOTH(each, cuMemcpyDtoH, _v2, _ptds, may_wait)                     \
  PF_BOTH(each, cuMemcpyDtoD, _v2, _ptds, may_wait)                     \
  PF_BOTH(each, cuMemcpyHtoA, _v2, _ptds, may_wait)                     \
  PF_BOTH(each, cuMemcpyAtoH, _v2, _ptds, may_wait)                     \
  PF_BOTH(each, cuMemcpyPeer, , _ptds, may_wait)                        \
  PF_BOTH(each, cuMemcpy2D, _v2, _ptds, may_wait)                       \
  PF_BOTH(each, cuMemcpy2DUnaligned, _v2, _ptds, may_wait)              \
  PF_BOTH(each, cuMemcpy3D, _v2, _ptds, may_wait)                       \
  PF_BOTH(each, cuMemsetD8, _v2, _ptds, may_wait)                       \
  PF_BOTH(each, cuMemsetD16, _v2, _ptds, may_wait)                      \
  PF_BOTH(each, cuMemsetD32, _v2, _ptds, may_wait)                      \
  each(cuModuleLoad, , load_module_file)                                \
  each(cuModuleLoadData, , load_module)                                 \
  each(cuModuleLoadDataEx, , load_module)                               \
  each(cuModuleLoadFatBinary, , load_module)                            \
  each(cuModuleGetFunction, , find_in_module)                           \
  each(cuKernelGetFunction, , find_in_module)                           \
  each(cuLibraryGetKernel, , find_in_module)                            \
  each(cuLibraryGetModule, , find_in_module)                            \
  each(cuFuncSetAttribute, , set_attribute)                             \
  each(cuKernelSetAttribute, , set_attribute)                           \
  each(cuGraphKernelNodeGetParams, , get_kernel_node)                   \
  each(cuGraphKernelNodeGetParams, _v2, get_kernel_node)                \
  each(cuFuncGetAttribute, , only_check)                                \
  each(cuPointerGetAttribute, , only_check)                             \
  each(cuPointerGetAttributes, , only_check)                            \
  each(cuStreamCreate, , only_check)                                    \
  each(cuStreamCreateWithPriority, , only_check)                        \
  each(cuEventCreate, , only_check)                                     \
  each(cuEventDestroy, _v2, only_check)                                 \
  each(cuEventElapsedTime, , only_check)                                \
  PF_BOTH(each, cuEventRecord, , _ptsz, only_check)                     \
  PF_BOTH(each, cuEventRecordWithFlags, , _ptsz, only_check)            \
  PF_BOTH(each, cuStreamWaitEvent, , _ptsz, only_check)                 \
  PF_BOTH(each, cuStreamIsCapturing, , _ptsz, only_check)               \
  each(cuGraphInstantiate, , instantiate)                               \
  each(cuGraphInstantiate, _v2, instantiate)                            \
  each(cuGraphInstantiateWithFlags, , instantiate)                      \
  PF_BOTH(each, cuGraphInstantiateWithParams, , _ptsz, instantiate)     \
  each(cuGraphExecUpdate, , update_graph)                               \
  each(cuGraphExecUpdate, _v2, update_graph)                            \
  each(cuGraphExecKernelNodeSetParams, , change_graph)                  \
  each(cuGraphExecKernelNodeSetParams, _v2, set_kernel_node)            \
  each(cuGraphExecNodeSetParams, , set_any_node)                        \
  each(cuGraphExecChildGraphNodeSetParams, , change_graph)              \
  each(cuGraphDestroy, , destroy_graph)                                 \
  each(cuGraphExecDestroy, , destroy_instance)

// These have arguments on the stack. A function may overwrite its own there, so each must be declared
// with exactly as many as its caller gives, which is the first column.
#define PF_LONG_HOOKS(each)                                                   \
  each(8, cuLibraryLoadData, , load_library)                                  \
  each(8, cuLibraryLoadFromFile, , load_library_file)                         \
  each(10, cuLaunchCooperativeKernel, , launch_cooperative)                   \
  each(10, cuLaunchCooperativeKernel, _ptsz, launch_cooperative)              \
  each(11, cuLaunchKernel, , launch)                                          \
  each(11, cuLaunchKernel, _ptsz, launch)                                     \
  each(12, cuTensorMapEncodeTiled, , encode_tensor_map)

// These are not exported, or a program that asks an older driver for one would be given it.
#define PF_NEWER_HOOKS(each)                    \
  each(cuCtxSynchronize, _v2, wait_for_context) \
  each(cuEventElapsedTime, _v2, only_check)
// clang-format on
