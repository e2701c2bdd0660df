#include <plainfault/backend/vulkan/context.hpp>
#include <plainfault/fault/error.hpp>

#include <algorithm>
#include <vector>

#include "backend/vulkan/instance.hpp"
#include "backend/vulkan/status.hpp"

namespace plainfault::vulkan {
namespace {

int rank(VkPhysicalDevice device) {
  VkPhysicalDeviceProperties about;
  vkGetPhysicalDeviceProperties(device, &about);
  if (about.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return 0;
  return about.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 2 : 1;
}

Queue find_compute_family(VkInstance instance) {
  std::vector<VkPhysicalDevice> devices = detail::physical_devices(instance);
  std::stable_sort(devices.begin(), devices.end(),
                   [](VkPhysicalDevice a, VkPhysicalDevice b) { return rank(a) < rank(b); });
  for (VkPhysicalDevice device : devices) {
    std::uint32_t count = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(device, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families.data());
    for (std::uint32_t family = 0; family < count; ++family) {
      if ((families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) {
        return {device, VK_NULL_HANDLE, VK_NULL_HANDLE, family};
      }
    }
  }
  throw DriverError("no Vulkan device has a compute queue", VK_ERROR_INITIALIZATION_FAILED);
}

}  // namespace

struct Context::State {
  detail::Instance instance;
  std::mutex mutex;
  Queue queue;
};

Context::Context(const VkPhysicalDeviceFeatures& features, const VkInstanceCreateInfo* instance)
    : state_(std::make_unique<State>()) {
  state_->instance = detail::make_instance(instance);
  Queue& queue = state_->queue = find_compute_family(state_->instance.get());
  queue.mutex = &state_->mutex;

  const float priority = 1;
  auto one = detail::blank<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
  one.queueFamilyIndex = queue.family;
  one.queueCount = 1;
  one.pQueuePriorities = &priority;
  auto info = detail::blank<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &one;
  info.pEnabledFeatures = &features;
  // A device that has this extension must have it enabled.
  const char* const subset = "VK_KHR_portability_subset";
  info.enabledExtensionCount = detail::has_extension(queue.physical_device, subset) ? 1 : 0;
  info.ppEnabledExtensionNames = &subset;
  detail::require(vkCreateDevice(queue.physical_device, &info, nullptr, &queue.device),
                  "vkCreateDevice");
  vkGetDeviceQueue(queue.device, queue.family, 0, &queue.queue);
}

Context::~Context() {
  vkDeviceWaitIdle(state_->queue.device);
  vkDestroyDevice(state_->queue.device, nullptr);
}

VkInstance Context::instance() const noexcept { return state_->instance.get(); }

const Queue& Context::queue() const noexcept { return state_->queue; }

}  // namespace plainfault::vulkan
