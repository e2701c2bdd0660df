// Modules and their functions, which belong to a context; libraries and their kernels, which do
// not.
#include <fstream>
#include <iterator>

#include "doubles/cuda/driver/call.hpp"

using namespace cuda_double;

namespace {

std::string contents(const char* path) {
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), CUDA_ERROR_FILE_NOT_FOUND);
  return {std::istreambuf_iterator<char>(file), {}};
}

template <class Handle>
void load(Handle* out, const void* data, CUcontext context) {
  Code code = {read_image(data), context, {}};
  interpret(code);
  give(out, reinterpret_cast<Handle>(driver.code.add(std::move(code))));
}

Code& module_at(CUmodule handle) { return *driver.code.at(handle); }

Code& library_at(CUlibrary handle) {
  Code& code = *driver.code.at(handle);
  require(code.context == nullptr, CUDA_ERROR_INVALID_HANDLE);
  return code;
}

void unload(Code& code) {
  driver.functions.remove_if([&](const CUfunc_st& function) { return function.code == &code; });
  driver.code.remove(&code);
}

CUfunction function_in(Code& code, const std::string& name, CUcontext context) {
  const auto found = code.image.entries.find(name);
  require(found != code.image.entries.end(), CUDA_ERROR_NOT_FOUND);
  for (const auto& [handle, function] : driver.functions.live) {
    if (function->entry == found->second && function->context == context) return function.get();
  }
  return driver.functions.add({found->second, &code, context});
}

// Only a launch takes either kind of handle.
CUfunc_st& function_at(CUfunction handle) {
  CUfunc_st& function = *driver.functions.at(handle);
  require(function.context != nullptr, CUDA_ERROR_INVALID_HANDLE);
  usable(function.context);
  return function;
}

CUfunc_st& kernel_at(CUkernel handle) {
  CUfunc_st& kernel = *driver.functions.at(handle);
  require(kernel.context == nullptr, CUDA_ERROR_INVALID_HANDLE);
  return kernel;
}

CUresult give_parameter(const CUfunc_st& function, std::size_t index, std::size_t* offset,
                        std::size_t* bytes) {
  if (index >= function.entry->parameters.size()) return CUDA_ERROR_INVALID_VALUE;
  give(offset, function.entry->parameters[index].offset);
  give_if_asked(bytes, function.entry->parameters[index].bytes);
  return CUDA_SUCCESS;
}

void give_variable(Code& code, const char* name, CUdeviceptr* address, std::size_t* bytes) {
  const auto found = code.image.variable_bytes.find(name);
  require(found != code.image.variable_bytes.end(), CUDA_ERROR_NOT_FOUND);
  CUdeviceptr& variable = code.variables[name];
  if (variable == 0)
    variable = add_block({Block::uncharged, found->second, nullptr, current().device});
  give_if_asked(address, variable);
  give_if_asked(bytes, found->second);
}

int attribute_of(const CUfunc_st& function, CUfunction_attribute attribute) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return function.entry->most_threads;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return function.entry->static_shared_bytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      return 32;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return 90;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return function.entry->most_shared_bytes;
    default:
      return 0;
  }
}

void set_attribute(CUfunc_st& function, CUfunction_attribute attribute, int value) {
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return;
  require(value >= 0 && value <= 232448 - function.entry->static_shared_bytes);
  function.entry->most_shared_bytes = value;
}

void give_occupancy(int* blocks, CUfunction function, int threads) {
  driver.functions.at(function);
  require(threads > 0);
  give(blocks, std::min(2048 / threads, 32));
}

}  // namespace

API(cuModuleLoad, context, (CUmodule * module, const char* path),
    { load(module, contents(path).c_str(), &current()); })
API(cuModuleLoadData, context, (CUmodule * module, const void* data),
    { load(module, data, &current()); })
API(cuModuleLoadDataEx, context,
    (CUmodule * module, const void* data, unsigned, CUjit_option*, void**),
    { load(module, data, &current()); })
API(cuModuleLoadFatBinary, context, (CUmodule * module, const void* data),
    { load(module, data, &current()); })

API(cuModuleUnload, context, (CUmodule module), {
  require(module_at(module).context != nullptr, CUDA_ERROR_NOT_PERMITTED);
  unload(module_at(module));
})

API(cuModuleGetLoadingMode, init, (CUmoduleLoadingMode * mode),
    { give(mode, CU_MODULE_LAZY_LOADING); })

API(cuModuleGetFunction, context, (CUfunction * function, CUmodule module, const char* name), {
  Code& code = module_at(module);
  give(function, function_in(code, name, code.context != nullptr ? code.context : &current()));
})

API(cuModuleGetGlobal_v2, context,
    (CUdeviceptr * address, size_t* bytes, CUmodule module, const char* name),
    { give_variable(module_at(module), name, address, bytes); })

API(cuLibraryLoadData, init,
    (CUlibrary * library, const void* data, CUjit_option*, void**, unsigned, CUlibraryOption*,
     void**, unsigned),
    { load(library, data, nullptr); })
API(cuLibraryLoadFromFile, init,
    (CUlibrary * library, const char* path, CUjit_option*, void**, unsigned, CUlibraryOption*,
     void**, unsigned),
    { load(library, contents(path).c_str(), nullptr); })
API(cuLibraryUnload, init, (CUlibrary library), { unload(library_at(library)); })
API(cuLibraryGetModule, context, (CUmodule * module, CUlibrary library),
    { give(module, reinterpret_cast<CUmodule>(&library_at(library))); })
API(cuLibraryGetKernel, init, (CUkernel * kernel, CUlibrary library, const char* name),
    { give(kernel, reinterpret_cast<CUkernel>(function_in(library_at(library), name, nullptr))); })
API(cuLibraryGetGlobal, context,
    (CUdeviceptr * address, size_t* bytes, CUlibrary library, const char* name),
    { give_variable(library_at(library), name, address, bytes); })

API(cuKernelGetFunction, context, (CUfunction * function, CUkernel handle), {
  const CUfunc_st& kernel = kernel_at(handle);
  give(function, function_in(*kernel.code, kernel.entry->name, &current()));
})

API(cuKernelGetLibrary, init, (CUlibrary * library, CUkernel kernel),
    { give(library, reinterpret_cast<CUlibrary>(kernel_at(kernel).code)); })
API(cuFuncGetModule, init, (CUmodule * module, CUfunction function),
    { give(module, reinterpret_cast<CUmodule>(function_at(function).code)); })
API(cuKernelGetName, init, (const char** name, CUkernel kernel),
    { give(name, kernel_at(kernel).entry->name.c_str()); })
API(cuFuncGetName, init, (const char** name, CUfunction function),
    { give(name, function_at(function).entry->name.c_str()); })
API(cuKernelGetParamInfo, init, (CUkernel kernel, size_t index, size_t* offset, size_t* bytes),
    { return give_parameter(kernel_at(kernel), index, offset, bytes); })
API(cuFuncGetParamInfo, init, (CUfunction function, size_t index, size_t* offset, size_t* bytes),
    { return give_parameter(function_at(function), index, offset, bytes); })
API(cuKernelGetAttribute, init,
    (int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice),
    { give(value, attribute_of(kernel_at(kernel), attribute)); })
API(cuFuncGetAttribute, init, (int* value, CUfunction_attribute attribute, CUfunction function),
    { give(value, attribute_of(function_at(function), attribute)); })
API(cuKernelSetAttribute, init,
    (CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice),
    { set_attribute(kernel_at(kernel), attribute, value); })
API(cuFuncSetAttribute, init, (CUfunction function, CUfunction_attribute attribute, int value),
    { set_attribute(function_at(function), attribute, value); })
API(cuFuncSetCacheConfig, init, (CUfunction function, CUfunc_cache), { function_at(function); })
API(cuFuncLoad, init, (CUfunction function), { function_at(function); })
API(cuOccupancyMaxActiveBlocksPerMultiprocessor, context,
    (int* blocks, CUfunction function, int threads, size_t),
    { give_occupancy(blocks, function, threads); })
API(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, context,
    (int* blocks, CUfunction function, int threads, size_t, unsigned),
    { give_occupancy(blocks, function, threads); })
