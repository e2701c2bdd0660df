#pragma once

#include <vulkan/vulkan_core.h>

namespace plainfault::bench {

inline bool is_gpu(VkPhysicalDevice device) {
  VkPhysicalDeviceProperties about;
  vkGetPhysicalDeviceProperties(device, &about);
  return about.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU &&
         about.deviceType != VK_PHYSICAL_DEVICE_TYPE_OTHER;
}

}  // namespace plainfault::bench
