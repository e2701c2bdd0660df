// What the Vulkan loader calls, and the lives of instances and devices.
#include <vulkan/vk_layer.h>

#include <algorithm>
#include <memory>
#include <shared_mutex>

#include "backend/vulkan/result_name.hpp"
#include "watch/layer/vulkan/state.hpp"

namespace plainfault::layers::vulkan {
namespace {

/// Finds state by the loader's table, which each handle starts with and shares with its parent.
template <class State>
class Registry {
 public:
  static Registry& get() {
    static auto* const made = new Registry;
    return *made;
  }

  State& at(const void* handle) {
    const std::shared_lock lock(mutex_);
    return *states_.at(key(handle));
  }

  void add(const void* handle, std::unique_ptr<State> state) {
    const std::lock_guard lock(mutex_);
    states_[key(handle)] = std::move(state);
  }

  std::unique_ptr<State> take(const void* handle) {
    const std::lock_guard lock(mutex_);
    return std::move(states_.extract(key(handle)).mapped());
  }

 private:
  static const void* key(const void* handle) { return *static_cast<const void* const*>(handle); }

  std::shared_mutex mutex_;
  std::unordered_map<const void*, std::unique_ptr<State>> states_;
};

/// Takes this layer's link off the loader's chain.
template <class Info>
auto take_link(const void* chain, VkStructureType type) {
  Info* info = find_in<Info>(chain, type);
  while (info->function != VK_LAYER_LINK_INFO) info = find_in<Info>(info->pNext, type);
  return *std::exchange(info->u.pLayerInfo, info->u.pLayerInfo->pNext);
}

#define PF_LOAD(name) \
  state->name = reinterpret_cast<PFN_vk##name>(load("vk" #name, "vk" #name "KHR"));

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* host,
                         VkInstance* instance) {
  const auto find = take_link<VkLayerInstanceCreateInfo>(
                        info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                        .pfnNextGetInstanceProcAddr;
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"));
  const VkResult result = create(info, host, instance);
  if (result != VK_SUCCESS) return result;
  watched();
  const bool core =
      info->pApplicationInfo != nullptr && info->pApplicationInfo->apiVersion >= VK_API_VERSION_1_1;
  const auto load = [&](const char* name, const char* extension) {
    const PFN_vkVoidFunction newer = core ? nullptr : find(*instance, extension);
    return newer != nullptr ? newer : find(*instance, name);
  };
  try {
    auto state = std::make_unique<InstanceState>();
    state->handle = *instance;
    state->find = find;
    const ListView<const char*> extensions(info->ppEnabledExtensionNames,
                                           info->enabledExtensionCount);
    state->extended_queries =
        core || std::count(extensions.begin(), extensions.end(),
                           std::string_view("VK_KHR_get_physical_device_properties2")) != 0;
    PF_INSTANCE_FUNCTIONS(PF_LOAD)
    Registry<InstanceState>::get().add(*instance, std::move(state));
    return result;
  } catch (const std::bad_alloc&) {
    reinterpret_cast<PFN_vkDestroyInstance>(find(*instance, "vkDestroyInstance"))(*instance, host);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  }
}

void destroy_instance(VkInstance instance, const VkAllocationCallbacks* host) {
  if (instance == VK_NULL_HANDLE) return;
  Registry<InstanceState>::get().take(instance)->DestroyInstance(instance, host);
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* host, VkDevice* device) {
  const InstanceState& instance = instance_of(physical);
  const auto link =
      take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  const auto create = reinterpret_cast<PFN_vkCreateDevice>(
      link.pfnNextGetInstanceProcAddr(instance.handle, "vkCreateDevice"));
  const VkResult result = create(physical, info, host, device);
  if (result != VK_SUCCESS) return result;
  const auto find = link.pfnNextGetDeviceProcAddr;
  const auto load = [&](const char* name, const char* extension) {
    PFN_vkVoidFunction function = find(*device, name);
    // That extension is the instance's, so a layer beneath may offer its functions only there.
    if (function == nullptr && std::string_view(name).find("DebugUtils") != std::string_view::npos)
      function = instance.find(instance.handle, name);
    return function != nullptr ? function : find(*device, extension);
  };
  try {
    auto state = std::make_unique<DeviceState>();
    state->instance = &instance;
    state->handle = *device;
    state->physical = physical;
    state->find = find;
    PF_DEVICE_FUNCTIONS(PF_LOAD)
    find_heaps(*state);
    journal::Gap gap{{}, "Vulkan shaders are not checked for out-of-bounds accesses"};
    if (checking().enabled) Journal().write(gap);
    Registry<DeviceState>::get().add(*device, std::move(state));
    return result;
  } catch (const std::bad_alloc&) {
    reinterpret_cast<PFN_vkDestroyDevice>(find(*device, "vkDestroyDevice"))(*device, host);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  }
}

void destroy_device(VkDevice device, const VkAllocationCallbacks* host) {
  if (device == VK_NULL_HANDLE) return;
  const auto state = Registry<DeviceState>::get().take(device);
  for (const auto& [handle, memory] : state->memory) Device::freed(memory.allocation);
  state->DestroyDevice(device, host);
}

PFN_vkVoidFunction find_for_instance(VkInstance instance, const char* name);
PFN_vkVoidFunction find_for_device(VkDevice device, const char* name);

/// Ours in place of the function beneath, so that the program is offered nothing that it was not.
PFN_vkVoidFunction choose(std::string_view name, PFN_vkVoidFunction beneath) {
  static const Intercept own[] = {
      PF_INTERCEPT(GetInstanceProcAddr, find_for_instance),
      PF_INTERCEPT(GetDeviceProcAddr, find_for_device),
      PF_INTERCEPT(CreateInstance, create_instance),
      PF_INTERCEPT(DestroyInstance, destroy_instance),
      PF_INTERCEPT(CreateDevice, create_device),
      PF_INTERCEPT(DestroyDevice, destroy_device),
  };
  for (const Intercept& intercept : own) {
    if (intercept.name == name) return intercept.function;
  }
  if (beneath == nullptr) return nullptr;
  // Each of these that has both names is the same function under either.
  if (name.size() > 3 && name.substr(name.size() - 3) == "KHR" && name != "vkQueuePresentKHR")
    name.remove_suffix(3);
  for (const auto& list :
       {query_intercepts(), allocation_intercepts(), resource_intercepts(), work_intercepts()}) {
    for (const Intercept& intercept : list) {
      if (intercept.name == name) return intercept.function;
    }
  }
  return beneath;
}

PFN_vkVoidFunction find_for_instance(VkInstance instance, const char* name) {
  if (const PFN_vkVoidFunction own = choose(name, nullptr)) return own;
  if (instance == VK_NULL_HANDLE) return nullptr;
  return choose(name, instance_of(instance).find(instance, name));
}

PFN_vkVoidFunction find_for_device(VkDevice device, const char* name) {
  const PFN_vkVoidFunction beneath = device_of(device).find(device, name);
  return beneath != nullptr ? choose(name, beneath) : nullptr;
}

}  // namespace

InstanceState& instance_of(const void* handle) { return Registry<InstanceState>::get().at(handle); }
DeviceState& device_of(const void* handle) { return Registry<DeviceState>::get().at(handle); }

DriverCode driver_code(VkResult result, std::string_view call) {
  return {call, plainfault::vulkan::detail::result_name(result), result};
}

}  // namespace plainfault::layers::vulkan

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* offer) {
  if (offer->loaderLayerInterfaceVersion < 2) return VK_ERROR_INITIALIZATION_FAILED;
  offer->loaderLayerInterfaceVersion = 2;
  offer->pfnGetInstanceProcAddr = plainfault::layers::vulkan::find_for_instance;
  offer->pfnGetDeviceProcAddr = plainfault::layers::vulkan::find_for_device;
  offer->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
