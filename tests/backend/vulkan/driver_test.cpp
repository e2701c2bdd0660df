// What lavapipe never does: run out of memory, report a budget, or lose its device. The functions
// at the end of this file stand in front of the loader's.
#include <dlfcn.h>
#include <gmock/gmock.h>

#include "backend/vulkan/objects.hpp"

namespace plainfault::vulkan::test {
namespace {

constexpr std::uint64_t mib = 1 << 20;

struct Pretence {
  VkResult allocation = VK_SUCCESS;
  VkResult submission = VK_SUCCESS;
  VkResult wait = VK_SUCCESS;
  bool has_budget = false;
  /// If set, devices of these types are listed ahead of the real one, which then has the last type.
  std::vector<VkPhysicalDeviceType> device_types;
} pretence;

std::vector<VkBuffer> buffers_in_barriers;

class VulkanDriver : public testing::Test {
 protected:
  ~VulkanDriver() override { pretence = {}; }

  Context context_;
  const Queue& queue_ = context_.queue();
  Recorder recorder_{queue_};
};

TEST_F(VulkanDriver, BudgetExtensionShowsThatOthersHoldTheMemory) {
  pretence.has_budget = true;
  pretence.allocation = VK_ERROR_OUT_OF_DEVICE_MEMORY;
  Allocator allocator(queue_.physical_device, queue_.device);
  const std::string elsewhere =
      bytes_text(allocator.ledger().limits().total_bytes - 40 * mib).c_str();
  allocator.ledger().pretend({"small", "", {1024 * mib}});
  EXPECT_THAT(
      [&] {
        return allocator.allocate(Request::buffer("x", 64 * mib, {"model.cpp", 7}));
      },
      testing::ThrowsMessage<AllocationError>(testing::StrEq(
          "cannot allocate \"x\": it needs 64.0 MiB, and only 40.0 MiB is free: " + elsewhere +
          " of the device is held elsewhere\n"
          "  because  another process, or an allocator that this ledger does not "
          "see, has that memory\n"
          "  short    by 24.0 MiB, for this request alone\n"
          "  at       model.cpp:7\n"
          "  device   pretending to be \"small\"\n"
          "  driver   vkAllocateMemory gave VK_ERROR_OUT_OF_DEVICE_MEMORY (-2)\n"
          "  in use   0 bytes of 1.0 GiB")));
  pretence = {};
  EXPECT_NO_THROW(static_cast<void>(allocator.allocate(Request::buffer("x", 64 * mib))));
}

// Only the real device has queues to ask for, so a context that tried another would crash.
TEST_F(VulkanDriver, ContextPrefersAGpuToTheDevicesAheadOfIt) {
  using Types = std::vector<VkPhysicalDeviceType>;
  constexpr auto cpu = VK_PHYSICAL_DEVICE_TYPE_CPU;
  constexpr auto integrated = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  for (const Types& types :
       {Types{cpu, integrated}, Types{integrated, cpu, VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU}}) {
    pretence.device_types = types;
    const Context context;
    VkPhysicalDeviceProperties about;
    vkGetPhysicalDeviceProperties(context.queue().physical_device, &about);
    EXPECT_EQ(about.deviceType, types.back());
  }
}

TEST_F(VulkanDriver, RefusalThatIsNotAboutMemoryIsADriverError) {
  pretence.allocation = VK_ERROR_UNKNOWN;
  Allocator allocator(queue_.physical_device, queue_.device);
  EXPECT_THAT([&] { return allocator.allocate(Request::buffer("x", 1)); },
              testing::ThrowsMessage<DriverError>(
                  testing::StrEq("vkAllocateMemory failed with VK_ERROR_UNKNOWN (-13)")));
}

TEST_F(VulkanDriver, LostDeviceIsUnrecoverableAndNamesTheRecentLaunches) {
  Stream stream(queue_);
  stream.synchronize();
  VkCommandBuffer commands = recorder_.begin();
  const Tag kept = stream.tag({"embedding", {"main.cpp", 30}}, commands);
  static_cast<void>(stream.tag({"attention", {"main.cpp", 31}}, commands));
  pretence.wait = VK_ERROR_DEVICE_LOST;
  EXPECT_EQ(to_string(stream.try_synchronize()),
            "error: vkWaitForFences failed with VK_ERROR_DEVICE_LOST (-4)\n"
            "  context  cannot be used again; restart the process\n"
            "  recent   #1 \"embedding\", main.cpp:30\n"
            "           #2 \"attention\", main.cpp:31");
  pretence = {};
}

// lavapipe runs dispatches in order anyway, and the layer lets one shader write follow another.
TEST_F(VulkanDriver, OnlyAnInOrderStreamPutsABarrierAheadOfADispatch) {
  Stream in_order(queue_);
  Stream any_order(queue_, channel::Order::any_order);
  VkCommandBuffer commands = recorder_.begin();
  buffers_in_barriers.clear();
  const Tag tags[] = {in_order.tag("a", commands), any_order.tag("b", commands)};
  EXPECT_THAT(buffers_in_barriers, testing::ElementsAre(in_order.channel().buffer));
}

TEST_F(VulkanDriver, StreamRecoversFromARefusedSubmission) {
  Stream stream(queue_);
  pretence.submission = VK_ERROR_OUT_OF_HOST_MEMORY;
  EXPECT_EQ(to_string(stream.try_synchronize()),
            "error: vkQueueSubmit failed with VK_ERROR_OUT_OF_HOST_MEMORY (-1)");
  EXPECT_THROW(stream.submit(end(recorder_.begin())), DriverError);
  pretence = {};
  EXPECT_TRUE(stream.try_synchronize().ok());
}

TEST_F(VulkanDriver, SubmissionThatFindsNoMemoryNamesWhatItUsedFirst) {
  Allocator allocator(queue_.physical_device, queue_.device);
  Stream stream(queue_, allocator);
  const auto weights = allocator.allocate(Request::buffer("weights", mib, {"model.cpp", 7}));
  const auto cache = allocator.allocate(Request::buffer("cache", 2 * mib, {"model.cpp", 8}));
  const auto submit = [&](ListView<VkDeviceMemory> uses) {
    stream.submit(end(recorder_.begin()), VK_NULL_HANDLE, uses, {"model.cpp", 9});
    stream.synchronize();
  };
  submit({weights.memory()});
  pretence.submission = VK_ERROR_OUT_OF_DEVICE_MEMORY;
  EXPECT_THAT(
      [&] {
        submit({weights.memory(), cache.memory()});
      },
      testing::ThrowsMessage<AllocationError>(testing::StartsWith(
          "cannot allocate memory for a submission: it needs 2.0 MiB, and the cause is unknown\n"
          "  because  it is past no known limit, and there is no figure for free memory\n"
          "  new      \"cache\" 2.0 MiB, at model.cpp:8\n"
          "  at       model.cpp:9\n"
          "  driver   vkQueueSubmit gave VK_ERROR_OUT_OF_DEVICE_MEMORY (-2)\n")));
  pretence = {};
  EXPECT_NO_THROW(submit({weights.memory(), cache.memory()}));
}

}  // namespace
}  // namespace plainfault::vulkan::test

using plainfault::vulkan::test::buffers_in_barriers;
using plainfault::vulkan::test::mib;
using plainfault::vulkan::test::pretence;

#define LOADER(name) reinterpret_cast<PFN_##name>(dlsym(RTLD_NEXT, #name))

// A pretended device's handle is the address of its type.
VkResult vkEnumeratePhysicalDevices(VkInstance instance, uint32_t* pPhysicalDeviceCount,
                                    VkPhysicalDevice* pPhysicalDevices) {
  auto& types = pretence.device_types;
  if (types.empty()) {
    return LOADER(vkEnumeratePhysicalDevices)(instance, pPhysicalDeviceCount, pPhysicalDevices);
  }
  *pPhysicalDeviceCount = static_cast<uint32_t>(types.size());
  if (pPhysicalDevices == nullptr) return VK_SUCCESS;
  for (std::size_t i = 0; i + 1 < types.size(); ++i) {
    *pPhysicalDevices++ = reinterpret_cast<VkPhysicalDevice>(&types[i]);
  }
  uint32_t one = 1;
  return LOADER(vkEnumeratePhysicalDevices)(instance, &one, pPhysicalDevices);
}

void vkGetPhysicalDeviceProperties(VkPhysicalDevice physicalDevice,
                                   VkPhysicalDeviceProperties* pProperties) {
  for (VkPhysicalDeviceType& type : pretence.device_types) {
    pProperties->deviceType = type;
    if (physicalDevice == reinterpret_cast<VkPhysicalDevice>(&type)) return;
  }
  LOADER(vkGetPhysicalDeviceProperties)(physicalDevice, pProperties);
  if (!pretence.device_types.empty()) pProperties->deviceType = pretence.device_types.back();
}

VkResult vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo* pAllocateInfo,
                          const VkAllocationCallbacks* pAllocator, VkDeviceMemory* pMemory) {
  if (pretence.allocation != VK_SUCCESS) return pretence.allocation;
  return LOADER(vkAllocateMemory)(device, pAllocateInfo, pAllocator, pMemory);
}

VkResult vkQueueSubmit(VkQueue queue, uint32_t submitCount, const VkSubmitInfo* pSubmits,
                       VkFence fence) {
  if (pretence.submission != VK_SUCCESS) return pretence.submission;
  return LOADER(vkQueueSubmit)(queue, submitCount, pSubmits, fence);
}

VkResult vkWaitForFences(VkDevice device, uint32_t fenceCount, const VkFence* pFences,
                         VkBool32 waitAll, uint64_t timeout) {
  if (pretence.wait != VK_SUCCESS) return pretence.wait;
  return LOADER(vkWaitForFences)(device, fenceCount, pFences, waitAll, timeout);
}

void vkCmdPipelineBarrier(VkCommandBuffer, VkPipelineStageFlags, VkPipelineStageFlags,
                          VkDependencyFlags, uint32_t, const VkMemoryBarrier*,
                          uint32_t bufferMemoryBarrierCount,
                          const VkBufferMemoryBarrier* pBufferMemoryBarriers, uint32_t,
                          const VkImageMemoryBarrier*) {
  if (bufferMemoryBarrierCount != 0) buffers_in_barriers.push_back(pBufferMemoryBarriers->buffer);
}

VkResult vkEnumerateDeviceExtensionProperties(VkPhysicalDevice, const char*,
                                              uint32_t* pPropertyCount,
                                              VkExtensionProperties* pProperties) {
  *pPropertyCount = pretence.has_budget ? 1 : 0;
  if (pretence.has_budget && pProperties != nullptr) *pProperties = {"VK_EXT_memory_budget", 1};
  return VK_SUCCESS;
}

void vkGetPhysicalDeviceMemoryProperties2(VkPhysicalDevice,
                                          VkPhysicalDeviceMemoryProperties2* pMemoryProperties) {
  auto& budget = *static_cast<VkPhysicalDeviceMemoryBudgetPropertiesEXT*>(pMemoryProperties->pNext);
  std::fill_n(budget.heapBudget, VK_MAX_MEMORY_HEAPS, 48 * mib);
  std::fill_n(budget.heapUsage, VK_MAX_MEMORY_HEAPS, 8 * mib);
}
