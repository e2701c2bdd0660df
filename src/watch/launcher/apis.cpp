#include "watch/launcher/apis.hpp"

#include <cstdlib>

#include "watch/launcher/environment.hpp"

namespace plainfault::watch {
namespace {

void inject_cuda(const std::string& folder) {
  // The layer gets in by put_cuda_front(). This tells it of a program that got past that.
  setenv("CUDA_INJECTION64_PATH", (folder + '/' + layer_file).c_str(), 0);
}

void inject_opencl(const std::string& folder) {
  // The first is nearest to the driver. It is also the only one that children of the program are
  // sure to get, since ocl-icd cuts the variable at its first colon as it reads it.
  prepend("OPENCL_LAYERS", folder + '/' + layer_file);
}

void inject_vulkan(const std::string& folder) {
  // An implicit layer needs neither VK_INSTANCE_LAYERS nor VK_LAYER_PATH, which stay the user's.
  const std::string data = variable("XDG_DATA_DIRS", "/usr/local/share:/usr/share") + ':' + folder;
  setenv("XDG_DATA_DIRS", data.c_str(), 1);
}

}  // namespace

std::vector<Api> apis(bool with_cuda) {
  std::vector<Api> all = {
      {"OpenCL", PLAINFAULT_WITH_OPENCL != 0, inject_opencl, "clinfo"},
      {"Vulkan", PLAINFAULT_WITH_VULKAN != 0, inject_vulkan, "vulkaninfo"},
  };
  if (with_cuda) all.insert(all.begin(), {"CUDA", true, inject_cuda, "nvidia-smi"});
  return all;
}

}  // namespace plainfault::watch
