// Device memory.
#include "watch/layer/vulkan/state.hpp"

namespace plainfault::layers::vulkan {
namespace {

DriverCode code_for(Obstacle refusal) {
  return driver_code(
      refusal == Obstacle::too_many ? VK_ERROR_TOO_MANY_OBJECTS : VK_ERROR_OUT_OF_DEVICE_MEMORY,
      {});
}

/// Imported memory has been allocated already, by the host or by another API.
bool imports(const VkMemoryAllocateInfo& info) {
  const auto* file =
      find_in<VkImportMemoryFdInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR);
  const auto* host = find_in<VkImportMemoryHostPointerInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
  return (file != nullptr && file->handleType != 0) || (host != nullptr && host->handleType != 0);
}

VkResult allocate(VkDevice handle, const VkMemoryAllocateInfo* info,
                  const VkAllocationCallbacks* host, VkDeviceMemory* memory) {
  constexpr const char* call = "vkAllocateMemory";
  DeviceState& device = device_of(handle);
  if (info->memoryTypeIndex >= device.layout.memoryTypeCount || imports(*info)) {
    return device.AllocateMemory(handle, info, host, memory);
  }
  const std::uint32_t heap = device.layout.memoryTypes[info->memoryTypeIndex].heapIndex;
  journal::Wanted wanted;
  wanted.bytes = info->allocationSize;
  if_heap_allows([&] { wanted.label = intended_name(device, *info); });
  Admission admission(*device.heaps[heap], std::move(wanted), call, code_for);
  if (admission.refusal) return static_cast<VkResult>(admission.refusal->code);

  const VkResult result = device.AllocateMemory(handle, info, host, memory);
  if (result == VK_SUCCESS) {
    const Allocation allocation = admission.succeeded();
    try {
      const std::lock_guard lock(device.mutex);
      device.memory[number(*memory)] = {allocation};
    } catch (const std::bad_alloc&) {
      // Its free would not be seen, and a false leak is worse than a missed allocation.
      Device::freed(allocation);
    }
  } else if (lacks_memory(result) || result == VK_ERROR_TOO_MANY_OBJECTS) {
    admission.failed(driver_code(result, call), heap_free(device, heap));
  }
  return result;
}

void free_memory(VkDevice handle, VkDeviceMemory memory, const VkAllocationCallbacks* host) {
  DeviceState& device = device_of(handle);
  {
    const std::lock_guard lock(device.mutex);
    if (const auto node = device.memory.extract(number(memory))) {
      Device::freed(node.mapped().allocation);
    }
  }
  device.FreeMemory(handle, memory, host);
}

}  // namespace

ListView<Intercept> allocation_intercepts() {
  static const Intercept all[] = {
      PF_INTERCEPT(AllocateMemory, allocate),
      PF_INTERCEPT(FreeMemory, free_memory),
  };
  return all;
}

}  // namespace plainfault::layers::vulkan
