#include <plainfault/backend/vulkan/device.hpp>

#include "backend/vulkan/instance.hpp"
#include "cli/devices/lister.hpp"

namespace plainfault::cli {

void plainfault_list_vulkan(std::vector<DeviceProfile>& found) {
  const auto instance = vulkan::detail::make_instance();
  for (VkPhysicalDevice device : vulkan::detail::physical_devices(instance.get())) {
    found.push_back(vulkan::profile(device));
  }
}

}  // namespace plainfault::cli
