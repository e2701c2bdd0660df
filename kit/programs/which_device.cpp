// Usage: which_device cuda|opencl|vulkan
// Prints "gpu NAME" or "cpu NAME" for the device that the tests and benchmarks of that API take.
#include <iostream>
#include <stdexcept>
#include <string>

#ifdef WITH_CUDA
#include <plainfault/cuda.hpp>
#endif
#ifdef WITH_OPENCL
#include "support/opencl_device.hpp"
#endif
#ifdef WITH_VULKAN
#include <plainfault/vulkan.hpp>

#include "support/vulkan_device.hpp"
#endif

namespace plainfault {
namespace {

std::string describe(const std::string& api) {
#ifdef WITH_CUDA
  if (api == "cuda") return "gpu " + cuda::profile(0).name;
#endif
#ifdef WITH_OPENCL
  if (api == "opencl") {
    cl_device_id device = bench::device_of(opencl::default_queue().get());
    return (bench::is_gpu(device) ? "gpu " : "cpu ") + opencl::profile(device).name;
  }
#endif
#ifdef WITH_VULKAN
  if (api == "vulkan") {
    const vulkan::Context context;
    VkPhysicalDevice device = context.queue().physical_device;
    return (bench::is_gpu(device) ? "gpu " : "cpu ") + vulkan::profile(device).name;
  }
#endif
  throw std::runtime_error("this kit was built without " + api);
}

}  // namespace
}  // namespace plainfault

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: which_device cuda|opencl|vulkan");
  std::cout << plainfault::describe(argv[1]) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
