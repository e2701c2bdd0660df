// The kernels that nvcc's code registers. Each fatbin is loaded as a library when it is first used.
#include <mutex>
#include <unordered_map>
#include <vector>

#include "doubles/cuda/runtime/call.hpp"

using namespace cuda_double;

namespace {

struct Fatbin {
  void* wrapper;
  CUlibrary library = nullptr;
};

struct Symbol {
  Fatbin* fatbin;
  const char* name;
  CUkernel kernel = nullptr;
};

struct Configuration {
  dim3 grid, block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};

std::mutex symbols_mutex;
thread_local std::vector<Configuration> configurations;

/// By the address of what stands for each on the host.
std::unordered_map<const void*, Symbol>& symbols() {
  static auto& all = *new std::unordered_map<const void*, Symbol>;
  return all;
}

void add_symbol(void** fatbin, const void* on_host, const char* name) {
  const std::lock_guard lock(symbols_mutex);
  symbols()[on_host] = {as<Fatbin>(fatbin), name};
}

CUlibrary library_of(Fatbin& fatbin) {
  if (fatbin.library == nullptr) {
    DRIVER(cuLibraryLoadData, &fatbin.library, fatbin.wrapper, nullptr, nullptr, 0, nullptr,
           nullptr, 0);
  }
  return fatbin.library;
}

/// What is not registered must be a cudaKernel_t already.
CUkernel kernel_of(const void* function) {
  const std::lock_guard lock(symbols_mutex);
  const auto found = symbols().find(function);
  if (found == symbols().end()) return static_cast<CUkernel>(const_cast<void*>(function));
  Symbol& symbol = found->second;
  if (symbol.kernel == nullptr) {
    DRIVER(cuLibraryGetKernel, &symbol.kernel, library_of(*symbol.fatbin), symbol.name);
  }
  return symbol.kernel;
}

CUfunction launchable(const void* function, cudaStream_t stream) {
  CUcontext of_stream = nullptr, current = nullptr;
  DRIVER_AS(cuStreamGetCtx_v2, "cuStreamGetCtx", stream, &of_stream, nullptr);
  DRIVER(cuCtxGetCurrent, &current);
  if (of_stream != current) throw cudaErrorInvalidResourceHandle;
  return reinterpret_cast<CUfunction>(kernel_of(function));
}

void describe(cudaFuncAttributes& out, CUkernel kernel) {
  const auto attribute = [&](CUfunction_attribute which) {
    int value = 0;
    DRIVER(cuKernelGetAttribute, &value, which, kernel, current_device());
    return value;
  };
  out = {};
  out.maxThreadsPerBlock = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  out.numRegs = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS);
  out.ptxVersion = attribute(CU_FUNC_ATTRIBUTE_PTX_VERSION);
  out.binaryVersion = attribute(CU_FUNC_ATTRIBUTE_BINARY_VERSION);
  out.maxDynamicSharedSizeBytes = attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
}

}  // namespace

API(cudaLaunchKernel, context,
    (const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
     cudaStream_t stream),
    {
      DRIVER(cuLaunchKernel, launchable(function, stream), grid.x, grid.y, grid.z, block.x, block.y,
             block.z, static_cast<unsigned>(shared_bytes), stream, arguments, nullptr);
    })

API(cudaLaunchCooperativeKernel, context,
    (const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
     cudaStream_t stream),
    {
      DRIVER(cuLaunchCooperativeKernel, launchable(function, stream), grid.x, grid.y, grid.z,
             block.x, block.y, block.z, static_cast<unsigned>(shared_bytes), stream, arguments);
    })

API(cudaLaunchKernelExC, context,
    (const cudaLaunchConfig_t* given, const void* function, void** arguments), {
      const dim3 grid = given->gridDim, block = given->blockDim;
      const CUlaunchConfig config = {grid.x,
                                     grid.y,
                                     grid.z,
                                     block.x,
                                     block.y,
                                     block.z,
                                     static_cast<unsigned>(given->dynamicSmemBytes),
                                     given->stream,
                                     as<CUlaunchAttribute>(given->attrs),
                                     given->numAttrs};
      DRIVER(cuLaunchKernelEx, &config, launchable(function, given->stream), arguments, nullptr);
    })

API(cudaGetKernel, init, (cudaKernel_t * kernel, const void* function),
    { *kernel = kernel_of(function); })
API(cudaFuncGetAttributes, context, (cudaFuncAttributes * out, const void* function),
    { describe(*out, kernel_of(function)); })

API(cudaFuncSetAttribute, context, (const void* function, cudaFuncAttribute which, int value), {
  DRIVER(cuKernelSetAttribute, static_cast<CUfunction_attribute>(which), value, kernel_of(function),
         current_device());
})

API(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, context,
    (int* blocks, const void* function, int threads, size_t shared_bytes, unsigned flags), {
      DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, blocks,
             launchable(function, nullptr), threads, shared_bytes, flags);
    })

API(cudaLibraryLoadData, init,
    (cudaLibrary_t * library, const void* code, cudaJitOption*, void**, unsigned,
     cudaLibraryOption*, void**, unsigned),
    { DRIVER(cuLibraryLoadData, library, code, nullptr, nullptr, 0, nullptr, nullptr, 0); })
API(cudaLibraryGetKernel, init, (cudaKernel_t * kernel, cudaLibrary_t library, const char* name),
    { DRIVER(cuLibraryGetKernel, kernel, library, name); })

API(cudaGetSymbolAddress, context, (void** out, const void* on_host), {
  const std::lock_guard lock(symbols_mutex);
  const auto found = symbols().find(on_host);
  if (found == symbols().end()) throw cudaErrorInvalidSymbol;
  DRIVER(cuLibraryGetGlobal, as<CUdeviceptr>(out), nullptr, library_of(*found->second.fatbin),
         found->second.name);
})

// What nvcc's generated code calls, as crt/host_runtime.h and crt/device_functions.h declare it.
#pragma GCC visibility push(default)
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) { return &(new Fatbin{wrapper})->wrapper; }
void __cudaRegisterFatBinaryEnd(void** /*fatbin*/) {}
void __cudaUnregisterFatBinary(void** /*fatbin*/) {}
char __cudaInitModule(void** /*fatbin*/) { return 1; }

void __cudaRegisterFunction(void** fatbin, const char* on_host, char*, const char* name, int,
                            uint3*, uint3*, dim3*, dim3*, int*) {
  add_symbol(fatbin, on_host, name);
}

void __cudaRegisterVar(void** fatbin, char* on_host, char*, const char* name, int, size_t, int,
                       int) {
  add_symbol(fatbin, on_host, name);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  configurations.push_back({grid, block, shared_bytes, stream});
  return 0;
}

API(__cudaPopCallConfiguration, nothing,
    (dim3 * grid, dim3* block, size_t* shared_bytes, cudaStream_t* stream), {
      const Configuration last = configurations.back();
      configurations.pop_back();
      *grid = last.grid;
      *block = last.block;
      *shared_bytes = last.shared_bytes;
      *stream = last.stream;
    })

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return cudaGetKernel(kernel, function);
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
}
#pragma GCC visibility pop
