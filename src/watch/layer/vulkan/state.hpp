// What the Vulkan layer keeps for each instance and device.
#pragma once

#include <vulkan/vulkan_core.h>

#include <unordered_map>

#include "watch/layer/memory/device.hpp"
#include "watch/layer/vulkan/submissions.hpp"

// The functions beneath the layer. Each is looked for under its name, and then with KHR added.
// clang-format off
#define PF_INSTANCE_FUNCTIONS(each)               \
  each(DestroyInstance)                           \
  each(EnumeratePhysicalDevices)                  \
  each(EnumerateDeviceExtensionProperties)        \
  each(GetPhysicalDeviceProperties)               \
  each(GetPhysicalDeviceProperties2)              \
  each(GetPhysicalDeviceMemoryProperties)         \
  each(GetPhysicalDeviceMemoryProperties2)        \
  each(GetPhysicalDeviceImageFormatProperties)    \
  each(GetPhysicalDeviceImageFormatProperties2)

#define PF_DEVICE_FUNCTIONS(each)    \
  each(DestroyDevice)                \
  each(AllocateMemory)               \
  each(FreeMemory)                   \
  each(CreateBuffer)                 \
  each(DestroyBuffer)                \
  each(CreateImage)                  \
  each(DestroyImage)                 \
  each(GetBufferMemoryRequirements)  \
  each(GetBufferMemoryRequirements2) \
  each(GetImageMemoryRequirements)   \
  each(GetImageMemoryRequirements2)  \
  each(BindBufferMemory)             \
  each(BindBufferMemory2)            \
  each(BindImageMemory)              \
  each(BindImageMemory2)             \
  each(SetDebugUtilsObjectNameEXT)   \
  each(DebugMarkerSetObjectNameEXT)  \
  each(QueueSubmit)                  \
  each(QueueSubmit2)                 \
  each(QueuePresentKHR)              \
  each(QueueWaitIdle)                \
  each(DeviceWaitIdle)               \
  each(WaitForFences)                \
  each(GetFenceStatus)               \
  each(ResetFences)                  \
  each(DestroyFence)                 \
  each(WaitSemaphores)               \
  each(GetSemaphoreCounterValue)     \
  each(AllocateCommandBuffers)       \
  each(BeginCommandBuffer)           \
  each(DestroyPipeline)              \
  each(CmdBindPipeline)              \
  each(CmdExecuteCommands)           \
  each(CmdBeginDebugUtilsLabelEXT)   \
  each(CmdInsertDebugUtilsLabelEXT)  \
  each(QueueBeginDebugUtilsLabelEXT) \
  each(QueueEndDebugUtilsLabelEXT)

// clang-format on

#define PF_FUNCTION_MEMBER(name) PFN_vk##name name = nullptr;

namespace plainfault::layers::vulkan {

struct InstanceState {
  VkInstance handle = VK_NULL_HANDLE;
  PFN_vkGetInstanceProcAddr find = nullptr;
  bool extended_queries = false;  ///< Whether the functions that end in 2 may be called.
  PF_INSTANCE_FUNCTIONS(PF_FUNCTION_MEMBER)
};

struct Memory {
  Allocation allocation;
  bool named = false;             ///< Whether it has a debug name of its own,
  std::uint64_t namer_bytes = 0;  ///< or else the size of the resource whose name it took.
};

/// A buffer or an image.
struct Resource {
  std::string name;
  std::uint64_t bytes = 0;
  std::uint64_t memory = 0;
};

struct DeviceState {
  const InstanceState* instance = nullptr;
  VkDevice handle = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  PFN_vkGetDeviceProcAddr find = nullptr;
  PF_DEVICE_FUNCTIONS(PF_FUNCTION_MEMBER)

  VkPhysicalDeviceMemoryProperties layout{};
  Device* heaps[VK_MAX_MEMORY_HEAPS] = {};
  Device* main_heap = nullptr;  ///< The largest that is local to the device.

  Submissions work{*this};

  std::mutex mutex;
  std::unordered_map<std::uint64_t, Memory> memory;
  std::unordered_map<std::uint64_t, Resource> buffers;
  std::unordered_map<std::uint64_t, Resource> images;
};

/// Takes an instance or a physical device.
InstanceState& instance_of(const void* handle);

/// Takes a device, a queue or a command buffer.
DeviceState& device_of(const void* handle);

/// Handles are pointers on 64-bit systems, and numbers on others.
template <class Handle>
std::uint64_t number(Handle handle) {
  return reinterpret_cast<std::uint64_t>(handle);
}

/// The structure of this type in a chain, or null.
template <class Structure>
Structure* find_in(const void* chain, VkStructureType type) {
  auto* link = static_cast<VkBaseOutStructure*>(const_cast<void*>(chain));
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<Structure*>(link);
}

/// Fills in `layout`, `heaps` and `main_heap`.
void find_heaps(DeviceState& device);

/// The size of the largest heap, as the program sees it.
std::uint64_t largest_heap(const DeviceState& device);

/// What the driver says is left of a heap, where it has VK_EXT_memory_budget.
std::optional<std::uint64_t> heap_free(const DeviceState& device, std::uint32_t heap);

/// The name of the resource that an allocation is for, where that can be told.
std::string intended_name(DeviceState& device, const VkMemoryAllocateInfo& info);

DriverCode driver_code(VkResult result, std::string_view call);

inline bool lacks_memory(VkResult result) {
  return result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY;
}

struct Intercept {
  std::string_view name;
  PFN_vkVoidFunction function;
};

template <class Function>
PFN_vkVoidFunction erased(Function function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

/// The compiler checks that the function, which may be a generic lambda, has the right type.
#define PF_INTERCEPT(name, ...) \
  Intercept { "vk" #name, erased<PFN_vk##name>(__VA_ARGS__) }

ListView<Intercept> query_intercepts();
ListView<Intercept> allocation_intercepts();
ListView<Intercept> resource_intercepts();
ListView<Intercept> work_intercepts();

}  // namespace plainfault::layers::vulkan
