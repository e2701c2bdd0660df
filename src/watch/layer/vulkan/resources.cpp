// Buffers and images take no memory of their own. They lend their debug names to the memory that
// they are bound to.
#include "watch/layer/vulkan/state.hpp"

namespace plainfault::layers::vulkan {
namespace {

using Table = std::unordered_map<std::uint64_t, Resource> DeviceState::*;
constexpr Table buffers = &DeviceState::buffers;
constexpr Table images = &DeviceState::images;

/// The resource whose needs this thread last asked for, which its next allocation may be for.
thread_local std::pair<Table, std::uint64_t> last_measured = {buffers, 0};

/// Memory takes the name of the largest named resource in it, unless it has its own.
void lend_name(DeviceState& device, const Resource& resource) {
  const auto found = device.memory.find(resource.memory);
  if (found == device.memory.end() || resource.name.empty()) return;
  Memory& memory = found->second;
  const bool most_of_it = resource.bytes > memory.allocation.bytes / 2;
  if (memory.named || (resource.bytes <= memory.namer_bytes && !most_of_it)) return;
  memory.namer_bytes = resource.bytes;
  Device::named(memory.allocation, most_of_it ? resource.name : "block with " + resource.name);
}

template <class Change>
void update(DeviceState& device, Table table, std::uint64_t handle, Change change) {
  if_heap_allows([&] {
    const std::lock_guard lock(device.mutex);
    Resource& resource = (device.*table)[handle];
    change(resource);
    lend_name(device, resource);
  });
}

void measured(DeviceState& device, Table table, std::uint64_t handle, std::uint64_t bytes) {
  update(device, table, handle, [&](Resource& resource) { resource.bytes = bytes; });
  last_measured = {table, handle};
}

VkResult bound(VkResult result, DeviceState& device, Table table, std::uint64_t handle,
               VkDeviceMemory memory) {
  if (result != VK_SUCCESS) return result;
  update(device, table, handle, [&](Resource& resource) { resource.memory = number(memory); });
  return result;
}

DeviceState& forget(VkDevice owner, Table table, std::uint64_t handle) {
  DeviceState& device = device_of(owner);
  const std::lock_guard lock(device.mutex);
  (device.*table).erase(handle);
  return device;
}

/// The two extensions that set names number these types alike.
void set_name(DeviceState& device, int type, std::uint64_t handle, const char* given) {
  const char* name = given != nullptr ? given : "";
  if (type == VK_OBJECT_TYPE_BUFFER || type == VK_OBJECT_TYPE_IMAGE) {
    update(device, type == VK_OBJECT_TYPE_BUFFER ? buffers : images, handle,
           [&](Resource& resource) { resource.name = name; });
  } else if (type == VK_OBJECT_TYPE_DEVICE_MEMORY) {
    const std::lock_guard lock(device.mutex);
    const auto found = device.memory.find(handle);
    if (found == device.memory.end()) return;
    found->second.named = *name != '\0';
    Device::named(found->second.allocation, name);
  } else if (type == VK_OBJECT_TYPE_QUEUE || type == VK_OBJECT_TYPE_COMMAND_BUFFER ||
             type == VK_OBJECT_TYPE_PIPELINE) {
    if_heap_allows([&] { device.work.name(handle, name); });
  }
}

VkResult create_buffer(VkDevice handle, const VkBufferCreateInfo* info,
                       const VkAllocationCallbacks* host, VkBuffer* buffer) {
  DeviceState& device = device_of(handle);
  const VkResult result = device.CreateBuffer(handle, info, host, buffer);
  if (result == VK_SUCCESS) {
    update(device, buffers, number(*buffer), [&](Resource& made) { made = {{}, info->size, 0}; });
  }
  // A program may see that no heap holds its buffer, and give up without trying to allocate.
  const bool hopeless = result == VK_SUCCESS && info->size > largest_heap(device) &&
                        (info->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT) == 0;
  if (hopeless || lacks_memory(result)) {
    journal::Wanted wanted;
    wanted.bytes = info->size;
    device.main_heap->failed(std::move(wanted),
                             hopeless ? DriverCode{} : driver_code(result, "vkCreateBuffer"));
  }
  return result;
}

Texture extents_of(const VkImageCreateInfo& info) {
  const VkExtent3D& size = info.extent;
  if (info.imageType == VK_IMAGE_TYPE_3D)
    return {TextureKind::d3, size.width, size.height, size.depth};
  if (info.arrayLayers > 1) return {TextureKind::array, size.width, size.height, info.arrayLayers};
  return {info.imageType == VK_IMAGE_TYPE_1D ? TextureKind::d1 : TextureKind::d2, size.width,
          size.height};
}

VkResult create_image(VkDevice handle, const VkImageCreateInfo* info,
                      const VkAllocationCallbacks* host, VkImage* image) {
  DeviceState& device = device_of(handle);
  journal::Wanted wanted;
  wanted.extents = extents_of(*info);
  const bool allowed = within_limits(wanted.request(), shown_limits());
  // Vulkan has no error for an image past a limit, and this is what drivers that check give.
  const VkResult result =
      allowed ? device.CreateImage(handle, info, host, image) : VK_ERROR_OUT_OF_DEVICE_MEMORY;
  if (!lacks_memory(result)) return result;
  const DriverCode code = driver_code(result, "vkCreateImage");
  if (allowed && within_limits(wanted.request(), device.main_heap->real_limits())) {
    device.main_heap->work_failed({0, journal::Action::call, "vkCreateImage", {}}, code);
  } else {
    device.main_heap->failed(std::move(wanted), code);
  }
  return result;
}

}  // namespace

std::string intended_name(DeviceState& device, const VkMemoryAllocateInfo& info) {
  auto [table, handle] = last_measured;
  const auto* dedicated = find_in<VkMemoryDedicatedAllocateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO);
  if (dedicated != nullptr && dedicated->buffer != VK_NULL_HANDLE) {
    std::tie(table, handle) = std::pair(buffers, number(dedicated->buffer));
  } else if (dedicated != nullptr && dedicated->image != VK_NULL_HANDLE) {
    std::tie(table, handle) = std::pair(images, number(dedicated->image));
  }
  const std::lock_guard lock(device.mutex);
  const auto found = (device.*table).find(handle);
  if (found == (device.*table).end()) return {};
  const Resource& resource = found->second;
  return resource.memory == 0 && resource.bytes == info.allocationSize
             ? resource.name.substr(0, 255)
             : "";
}

ListView<Intercept> resource_intercepts() {
  static const Intercept all[] = {
      PF_INTERCEPT(CreateBuffer, create_buffer),
      PF_INTERCEPT(CreateImage, create_image),
      PF_INTERCEPT(DestroyBuffer,
                   [](auto owner, auto buffer, auto host) {
                     forget(owner, buffers, number(buffer)).DestroyBuffer(owner, buffer, host);
                   }),
      PF_INTERCEPT(DestroyImage,
                   [](auto owner, auto image, auto host) {
                     forget(owner, images, number(image)).DestroyImage(owner, image, host);
                   }),
      PF_INTERCEPT(GetBufferMemoryRequirements,
                   [](auto owner, auto buffer, auto needs) {
                     DeviceState& device = device_of(owner);
                     device.GetBufferMemoryRequirements(owner, buffer, needs);
                     measured(device, buffers, number(buffer), needs->size);
                   }),
      PF_INTERCEPT(GetBufferMemoryRequirements2,
                   [](auto owner, auto info, auto needs) {
                     DeviceState& device = device_of(owner);
                     device.GetBufferMemoryRequirements2(owner, info, needs);
                     measured(device, buffers, number(info->buffer),
                              needs->memoryRequirements.size);
                   }),
      PF_INTERCEPT(GetImageMemoryRequirements,
                   [](auto owner, auto image, auto needs) {
                     DeviceState& device = device_of(owner);
                     device.GetImageMemoryRequirements(owner, image, needs);
                     measured(device, images, number(image), needs->size);
                   }),
      PF_INTERCEPT(GetImageMemoryRequirements2,
                   [](auto owner, auto info, auto needs) {
                     DeviceState& device = device_of(owner);
                     device.GetImageMemoryRequirements2(owner, info, needs);
                     measured(device, images, number(info->image), needs->memoryRequirements.size);
                   }),
      PF_INTERCEPT(BindBufferMemory,
                   [](auto owner, auto buffer, auto memory, auto offset) {
                     DeviceState& device = device_of(owner);
                     const VkResult result = device.BindBufferMemory(owner, buffer, memory, offset);
                     return bound(result, device, buffers, number(buffer), memory);
                   }),
      PF_INTERCEPT(BindImageMemory,
                   [](auto owner, auto image, auto memory, auto offset) {
                     DeviceState& device = device_of(owner);
                     const VkResult result = device.BindImageMemory(owner, image, memory, offset);
                     return bound(result, device, images, number(image), memory);
                   }),
      PF_INTERCEPT(BindBufferMemory2,
                   [](auto owner, std::uint32_t count, auto binds) {
                     DeviceState& device = device_of(owner);
                     const VkResult result = device.BindBufferMemory2(owner, count, binds);
                     for (const auto* bind = binds; bind != binds + count; ++bind) {
                       bound(result, device, buffers, number(bind->buffer), bind->memory);
                     }
                     return result;
                   }),
      PF_INTERCEPT(BindImageMemory2,
                   [](auto owner, std::uint32_t count, auto binds) {
                     DeviceState& device = device_of(owner);
                     const VkResult result = device.BindImageMemory2(owner, count, binds);
                     for (const auto* bind = binds; bind != binds + count; ++bind) {
                       bound(result, device, images, number(bind->image), bind->memory);
                     }
                     return result;
                   }),
      PF_INTERCEPT(SetDebugUtilsObjectNameEXT,
                   [](auto owner, auto info) {
                     DeviceState& device = device_of(owner);
                     set_name(device, info->objectType, info->objectHandle, info->pObjectName);
                     return device.SetDebugUtilsObjectNameEXT(owner, info);
                   }),
      PF_INTERCEPT(DebugMarkerSetObjectNameEXT,
                   [](auto owner, auto info) {
                     DeviceState& device = device_of(owner);
                     set_name(device, info->objectType, info->object, info->pObjectName);
                     return device.DebugMarkerSetObjectNameEXT(owner, info);
                   }),
  };
  return all;
}

}  // namespace plainfault::layers::vulkan
