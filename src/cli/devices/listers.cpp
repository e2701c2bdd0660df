#include "cli/devices/lister.hpp"

#ifdef PLAINFAULT_WITH_RUN
#include <dlfcn.h>

#include <stdexcept>

#include "watch/launcher/environment.hpp"
#endif

namespace plainfault::cli {

#ifdef PLAINFAULT_WITH_RUN
namespace {

// An API's loader is linked to a module of its own, so that the command starts without it.
[[maybe_unused]] void list_from_module(const std::string& api, std::vector<DeviceProfile>& found) {
  const std::string file = "libplainfault_" + api + "_devices.so";
  void* module = dlopen((watch::find_helpers(file) + '/' + file).c_str(), RTLD_NOW);
  void* list = module != nullptr ? dlsym(module, ("plainfault_list_" + api).c_str()) : nullptr;
  if (list == nullptr) throw std::runtime_error(dlerror());
  reinterpret_cast<ListDevices>(list)(found);
}

}  // namespace
#define PF_BEHIND_LOADER(api) \
  [](std::vector<DeviceProfile>& found) { list_from_module(#api, found); }
#else
#define PF_BEHIND_LOADER(api) plainfault_list_##api
#endif

const std::map<std::string, ListDevices>& device_listers() {
  static const std::map<std::string, ListDevices> by_api = {
#ifdef PLAINFAULT_WITH_CUDA
      {"cuda", plainfault_list_cuda},
#endif
#ifdef PLAINFAULT_WITH_METAL
      {"metal", plainfault_list_metal},
#endif
#ifdef PLAINFAULT_WITH_OPENCL
      {"opencl", PF_BEHIND_LOADER(opencl)},
#endif
#ifdef PLAINFAULT_WITH_VULKAN
      {"vulkan", PF_BEHIND_LOADER(vulkan)},
#endif
  };
  return by_api;
}

}  // namespace plainfault::cli
