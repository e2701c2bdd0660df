// Starting the driver, looking its functions up, and naming its errors.
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "doubles/cuda/driver/call.hpp"
#include "doubles/cuda/error_text.hpp"

using namespace cuda_double;

Driver& cuda_double::driver = *new Driver;

namespace {

struct Named {
  const char* name;
  int number;
};

#define ROW(name, number) {#name, number},

constexpr Named versions[] = {
#include "driver_versions.inc"
};

constexpr Named errors[] = {
#include "driver_errors.inc"
};

void* exported(const std::string& name) {
  static void* const self = [] {
    Dl_info info;
    dladdr(reinterpret_cast<void*>(&exported), &info);
    return dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }();
  void* const address = dlsym(self, name.c_str());
  if (address == nullptr) dlerror();
  return address;
}

CUresult unsupported() { return CUDA_ERROR_NOT_SUPPORTED; }

// A function's second version is exported as NAME_v2, and so on.
CUdriverProcAddressQueryResult look_up(const char* symbol, void** address, int version,
                                       cuuint64_t flags) {
  int all = 0, reached = 0;
  for (const Named& row : versions) {
    if (std::strcmp(row.name, symbol) != 0) continue;
    ++all;
    reached += row.number <= version;
  }
  *address = nullptr;
  if (all == 0) return CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  if (reached == 0) return CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
  const std::string name = symbol + (reached > 1 ? "_v" + std::to_string(reached) : "");
  if (flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
    *address = exported(name + "_ptsz");
    if (*address == nullptr) *address = exported(name + "_ptds");
    // Streams for each thread came with CUDA 7.
    if (*address != nullptr && version < 7000) {
      *address = nullptr;
      return CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    }
  }
  if (*address == nullptr) *address = exported(name);
  if (*address == nullptr) *address = reinterpret_cast<void*>(&unsupported);
  return CU_GET_PROC_ADDRESS_SUCCESS;
}

const char* name_of(CUresult error) {
  for (const Named& row : errors) {
    if (row.number == error) return row.name;
  }
  return nullptr;
}

void inject() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  void* library = path != nullptr && *path != '\0' ? dlopen(path, RTLD_NOW) : nullptr;
  void* start = library != nullptr ? dlsym(library, "InitializeInjection") : nullptr;
  if (start != nullptr) reinterpret_cast<int (*)()>(start)();
}

void start() {
  pthread_atfork([] { driver.mutex.lock(); }, [] { driver.mutex.unlock(); },
                 [] {
                   driver.forked = true;
                   driver.mutex.unlock();
                 });
  for (int ordinal = 0; ordinal < 2; ++ordinal) {
    Device& device = driver.devices[ordinal];
    device.pool = device.default_pool = driver.pools.add();
    device.primary.device = device.pool->device = ordinal;
  }
  driver.initialized = true;
}

}  // namespace

void cuda_double::admit(Needs needs) {
  require(!this_thread.in_host_function, CUDA_ERROR_NOT_PERMITTED);
  if (needs == Needs::nothing) return;
  require(driver.settings.unavailable == 0, static_cast<CUresult>(driver.settings.unavailable));
  require(driver.initialized && !driver.forked, CUDA_ERROR_NOT_INITIALIZED);
  if (needs == Needs::context) current();
}

CUresult cuInit(unsigned Flags) {
  static std::atomic<bool> injected;
  const CUresult status = call("cuInit", Needs::nothing, false, [&] {
    require(Flags == 0);
    require(!driver.forked, CUDA_ERROR_NOT_INITIALIZED);
    // A program may set the variables after it has loaded the library.
    if (!driver.initialized && driver.settings.unavailable == 0) {
      if (driver.settings.trace >= 0) close(driver.settings.trace);
      driver.settings = read_settings();
    }
    for (const int error : {driver.settings.unavailable, driver.settings.init_error}) {
      require(error == 0, static_cast<CUresult>(error));
    }
    require(!driver.settings.visible.empty(), CUDA_ERROR_NO_DEVICE);
    if (!driver.initialized) start();
  });
  // NVIDIA's driver does so even if it finds no device.
  if (!injected.exchange(true)) inject();
  return status;
}

// It takes no lock, since dlsym waits for a library's constructor that may call the driver.
CUresult cuGetProcAddress_v2(const char* symbol, void** pfn, int cudaVersion, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* symbolStatus) {
  if (symbol == nullptr || pfn == nullptr || flags > 2) return CUDA_ERROR_INVALID_VALUE;
  give_if_asked(symbolStatus, look_up(symbol, pfn, cudaVersion, flags));
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char* symbol, void** pfn, int cudaVersion, cuuint64_t flags) {
  const CUresult status = cuGetProcAddress_v2(symbol, pfn, cudaVersion, flags, nullptr);
  return status == CUDA_SUCCESS && *pfn == nullptr ? CUDA_ERROR_NOT_FOUND : status;
}

CUresult cuGetErrorName(CUresult error, const char** pStr) {
  *pStr = name_of(error);
  return *pStr != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** pStr) {
  const CUresult status = cuGetErrorName(error, pStr);
  *pStr = error_text(error, *pStr);
  return status;
}

API(cuDriverGetVersion, nothing, (int* version), { give(version, driver.settings.version); })

// These tables are private to NVIDIA's own libraries, which the double does not carry.
API(cuGetExportTable, nothing, (const void** table, const CUuuid*), {
  give(table, nullptr);
  return CUDA_ERROR_NOT_SUPPORTED;
})
