// Reads a device's limits, and shows the program smaller ones.
#include <algorithm>
#include <map>

#include "backend/vulkan/limits.hpp"
#include "watch/layer/vulkan/state.hpp"

namespace plainfault::layers::vulkan {
namespace {

bool is_local(const VkMemoryHeap& heap) {
  return (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0;
}

MemoryLimits limits_of(const DeviceState& device, const VkPhysicalDeviceProperties& properties) {
  MemoryLimits limits = plainfault::vulkan::detail::basic_limits(properties.limits);
  if (device.instance->extended_queries && properties.apiVersion >= VK_API_VERSION_1_1) {
    VkPhysicalDeviceMaintenance3Properties more = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES, nullptr, 0, 0};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &more, {}};
    device.instance->GetPhysicalDeviceProperties2(device.physical, &all);
    limits.max_allocation_bytes = more.maxMemoryAllocationSize;
  }
  return limits;
}

/// Handles differ between instances, so this and the name tell two cards of one model apart.
std::ptrdiff_t place_among_devices(const DeviceState& device) {
  VkPhysicalDevice all[64] = {};
  auto count = static_cast<std::uint32_t>(std::size(all));
  device.instance->EnumeratePhysicalDevices(device.instance->handle, &count, all);
  return std::find(all, all + count, device.physical) - all;
}

bool has_budget(const DeviceState& device) {
  std::uint32_t count = 0;
  const auto list = device.instance->EnumerateDeviceExtensionProperties;
  list(device.physical, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> all(count);
  list(device.physical, nullptr, &count, all.data());
  return std::any_of(all.begin(), all.end(), [](const VkExtensionProperties& each) {
    return std::string_view(each.extensionName) == VK_EXT_MEMORY_BUDGET_EXTENSION_NAME;
  });
}

void shrink(VkPhysicalDeviceLimits& limits) {
  const MemoryLimits shown = shown_limits();
  lower(limits.maxMemoryAllocationCount, shown.max_allocations);
  lower(limits.maxImageDimension1D, shown.max_1d_width);
  for (const std::uint64_t side : {shown.max_2d_width, shown.max_2d_height}) {
    lower(limits.maxImageDimension2D, side);
    lower(limits.maxImageDimensionCube, side);
  }
  for (const std::uint64_t side : {shown.max_3d_width, shown.max_3d_height, shown.max_3d_depth}) {
    lower(limits.maxImageDimension3D, side);
  }
  lower(limits.maxImageArrayLayers, shown.max_slices);
}

void shrink(VkPhysicalDeviceProperties2& all) {
  shrink(all.properties.limits);
  const auto shrink_size = [&](auto* structure, auto member) {
    if (structure != nullptr) lower(structure->*member, shown_limits().max_allocation_bytes);
  };
  shrink_size(find_in<VkPhysicalDeviceMaintenance3Properties>(
                  all.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES),
              &VkPhysicalDeviceMaintenance3Properties::maxMemoryAllocationSize);
  shrink_size(find_in<VkPhysicalDeviceVulkan11Properties>(
                  all.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES),
              &VkPhysicalDeviceVulkan11Properties::maxMemoryAllocationSize);
}

void shrink(VkPhysicalDeviceMemoryProperties& layout, const void* chain) {
  auto* budget = find_in<VkPhysicalDeviceMemoryBudgetPropertiesEXT>(
      chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
  for (std::uint32_t heap = 0; heap < layout.memoryHeapCount; ++heap) {
    if (!is_local(layout.memoryHeaps[heap])) continue;
    lower(layout.memoryHeaps[heap].size, shown_limits().total_bytes);
    if (budget != nullptr) lower(budget->heapBudget[heap], shown_limits().total_bytes);
  }
}

void shrink(VkImageFormatProperties& image, VkImageType type) {
  const MemoryLimits shown = shown_limits();
  const bool solid = type == VK_IMAGE_TYPE_3D;
  const std::uint64_t flat_width =
      type == VK_IMAGE_TYPE_1D ? shown.max_1d_width : shown.max_2d_width;
  lower(image.maxExtent.width, solid ? shown.max_3d_width : flat_width);
  lower(image.maxExtent.height, solid ? shown.max_3d_height : shown.max_2d_height);
  lower(image.maxExtent.depth, shown.max_3d_depth);
  lower(image.maxArrayLayers, shown.max_slices);
}

}  // namespace

void find_heaps(DeviceState& device) {
  static std::mutex mutex;
  static auto& known = *new std::map<std::pair<std::string, std::ptrdiff_t>, Device>;
  VkPhysicalDeviceProperties properties;
  device.instance->GetPhysicalDeviceProperties(device.physical, &properties);
  device.instance->GetPhysicalDeviceMemoryProperties(device.physical, &device.layout);
  const MemoryLimits limits = limits_of(device, properties);
  const std::ptrdiff_t place = place_among_devices(device);
  std::pair<bool, VkDeviceSize> main;
  for (std::uint32_t index = 0; index < device.layout.memoryHeapCount; ++index) {
    const VkMemoryHeap& heap = device.layout.memoryHeaps[index];
    DeviceProfile profile{properties.deviceName, "Vulkan", limits};
    profile.limits.total_bytes = heap.size;
    if (device.layout.memoryHeapCount > 1) {
      profile.name += (is_local(heap) ? ", heap " : ", host heap ") + std::to_string(index);
    }
    const std::lock_guard lock(mutex);
    device.heaps[index] =
        &known.try_emplace({profile.name, place}, profile, is_local(heap), true).first->second;
    if (index != 0 && std::pair(is_local(heap), heap.size) <= main) continue;
    main = {is_local(heap), heap.size};
    device.main_heap = device.heaps[index];
  }
}

std::uint64_t largest_heap(const DeviceState& device) {
  std::uint64_t largest = 0;
  for (VkMemoryHeap heap :
       ListView<VkMemoryHeap>(device.layout.memoryHeaps, device.layout.memoryHeapCount)) {
    if (is_local(heap)) lower(heap.size, shown_limits().total_bytes);
    largest = std::max(largest, heap.size);
  }
  return largest;
}

std::optional<std::uint64_t> heap_free(const DeviceState& device, std::uint32_t heap) {
  bool known = false;
  if_heap_allows([&] { known = device.instance->extended_queries && has_budget(device); });
  if (!known) return std::nullopt;
  VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT, nullptr, {}, {}};
  VkPhysicalDeviceMemoryProperties2 all = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, &budget, {}};
  device.instance->GetPhysicalDeviceMemoryProperties2(device.physical, &all);
  return plainfault::vulkan::detail::budget_left(budget, heap);
}

ListView<Intercept> query_intercepts() {
  static const Intercept all[] = {
      PF_INTERCEPT(GetPhysicalDeviceProperties,
                   [](auto physical, auto answer) {
                     instance_of(physical).GetPhysicalDeviceProperties(physical, answer);
                     shrink(answer->limits);
                   }),
      PF_INTERCEPT(GetPhysicalDeviceProperties2,
                   [](auto physical, auto answer) {
                     instance_of(physical).GetPhysicalDeviceProperties2(physical, answer);
                     shrink(*answer);
                   }),
      PF_INTERCEPT(GetPhysicalDeviceMemoryProperties,
                   [](auto physical, auto answer) {
                     instance_of(physical).GetPhysicalDeviceMemoryProperties(physical, answer);
                     shrink(*answer, nullptr);
                   }),
      PF_INTERCEPT(GetPhysicalDeviceMemoryProperties2,
                   [](auto physical, auto answer) {
                     instance_of(physical).GetPhysicalDeviceMemoryProperties2(physical, answer);
                     shrink(answer->memoryProperties, answer->pNext);
                   }),
      PF_INTERCEPT(GetPhysicalDeviceImageFormatProperties,
                   [](auto physical, auto format, auto type, auto tiling, auto usage, auto flags,
                      auto answer) {
                     const VkResult result =
                         instance_of(physical).GetPhysicalDeviceImageFormatProperties(
                             physical, format, type, tiling, usage, flags, answer);
                     if (result == VK_SUCCESS) shrink(*answer, type);
                     return result;
                   }),
      PF_INTERCEPT(GetPhysicalDeviceImageFormatProperties2,
                   [](auto physical, auto image, auto answer) {
                     const VkResult result =
                         instance_of(physical).GetPhysicalDeviceImageFormatProperties2(
                             physical, image, answer);
                     if (result == VK_SUCCESS) shrink(answer->imageFormatProperties, image->type);
                     return result;
                   }),
  };
  return all;
}

}  // namespace plainfault::layers::vulkan
