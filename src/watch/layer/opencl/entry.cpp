// What the OpenCL loader calls.
#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "watch/layer/opencl/intercepts.hpp"

namespace plainfault::layers::opencl {
namespace {

/// The layer goes on calling this function's library after the program has closed it.
void keep_loaded(const void* function) {
  Dl_info library;
  if (dladdr(function, &library) != 0)
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/// The system's loader, and the process's others. A wheel's is named as `libOpenCL-1a2b.so.1`.
std::vector<std::string> loaders() {
  std::vector<std::string> paths = {"libOpenCL.so.1"};
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* found) {
        if (std::strstr(library->dlpi_name, "/libOpenCL") != nullptr)
          static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

/// A loader takes up its layers only when it is first asked for platforms. A library that is
/// handed the handles of another loader, such as the one in PyOpenCL's wheel, never asks.
void wake_other_loaders(const void* function_of_first) {
  Dl_info first{};
  if (dladdr(function_of_first, &first) == 0) return;
  for (const std::string& path : loaders()) {
    void* loader = dlopen(path.c_str(), RTLD_LAZY);
    void* ask = loader != nullptr ? dlsym(loader, "clGetPlatformIDs") : nullptr;
    Dl_info other{};
    if (ask == nullptr || dladdr(ask, &other) == 0 || other.dli_fbase == first.dli_fbase) continue;
    cl_uint count = 0;
    reinterpret_cast<decltype(cl_icd_dispatch::clGetPlatformIDs)>(ask)(0, nullptr, &count);
  }
}

}  // namespace

}  // namespace plainfault::layers::opencl

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

extern "C" cl_int clGetLayerInfo(cl_layer_info name, std::size_t room, void* value,
                                 std::size_t* size) {
  const auto answer = [&](const auto& result) {
    if (value != nullptr && room < sizeof result) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, &result, sizeof result);
    if (size != nullptr) *size = sizeof result;
    return CL_SUCCESS;
  };
  if (name == CL_LAYER_API_VERSION) return answer(cl_layer_api_version{CL_LAYER_API_VERSION_100});
#ifdef CL_LAYER_NAME
  if (name == CL_LAYER_NAME) return answer("plainfault");
#endif
  return CL_INVALID_VALUE;
}

extern "C" cl_int clInitLayer(cl_uint offered, const cl_icd_dispatch* target, cl_uint* taken,
                              const cl_icd_dispatch** dispatch) {
  using namespace plainfault::layers::opencl;
  static cl_icd_dispatch table;
  static std::atomic<bool> installed{false};
  if (target == nullptr || taken == nullptr || dispatch == nullptr) return CL_INVALID_VALUE;
  *taken = std::min<cl_uint>(offered, sizeof table / sizeof(void*));
  *dispatch = &table;
  // Python wheels bring their own loaders, so a process may have several. Each finds a driver's
  // functions through the handle, so the first one's table serves them all.
  if (installed.exchange(true)) return CL_SUCCESS;
  std::memcpy(&table, target, *taken * sizeof(void*));
  if (plainfault::layers::watched()) {
    keep_loaded(reinterpret_cast<const void*>(table.clCreateBuffer));
    driver = table;
    intercept_kernels(table);
    if (plainfault::layers::checking().enabled) intercept_for_checks(table);
    intercept_unfinished(table);
    next = table;
    intercept_queries(table);
    intercept_allocations(table);
    intercept_lifetimes(table);
    intercept_work(table);
    intercept_events(table);
  }
  // A null entry falls through to the loader that was called, which knows its own platforms.
  for (std::size_t at = 0; at < *taken * sizeof(void*); at += sizeof(void*)) {
    char* entry = reinterpret_cast<char*>(&table) + at;
    if (std::memcmp(entry, reinterpret_cast<const char*>(target) + at, sizeof(void*)) == 0) {
      std::memset(entry, 0, sizeof(void*));
    }
  }
  if (plainfault::layers::watched())
    wake_other_loaders(reinterpret_cast<const void*>(target->clCreateBuffer));
  return CL_SUCCESS;
}

// Newer loaders, such as the one in PyOpenCL's wheels, refuse a layer that lacks these two.

extern "C" cl_int clInitLayerWithProperties(cl_uint offered, const cl_icd_dispatch* target,
                                            cl_uint* taken, const cl_icd_dispatch** dispatch,
                                            const cl_ulong* /*properties*/) {
  return clInitLayer(offered, target, taken, dispatch);
}

extern "C" cl_int clDeinitLayer() { return CL_SUCCESS; }

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
