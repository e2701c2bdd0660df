#include "cli/devices/lister.hpp"

#include <plainfault/backend/vulkan/device.hpp>

#include "backend/vulkan/instance.hpp"

namespace plainfault::tools {
namespace {

std::vector<DeviceProfile> list() {
  const auto instance = vulkan::detail::make_instance();
  std::vector<DeviceProfile> profiles;
  for (VkPhysicalDevice device : vulkan::detail::physical_devices(instance.get())) {
    profiles.push_back(vulkan::profile(device));
  }
  return profiles;
}

const DeviceLister lister("vulkan", list);

}  // namespace
}  // namespace plainfault::tools
