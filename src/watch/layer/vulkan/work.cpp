// The calls that record, submit and wait for work.
#include "watch/layer/vulkan/state.hpp"

namespace plainfault::layers::vulkan {
namespace {

using Signal = Submissions::Signal;

struct Batches {
  void add(const VkSubmitInfo& info) {
    buffers.insert(buffers.end(), info.pCommandBuffers,
                   info.pCommandBuffers + info.commandBufferCount);
    const auto* values = find_in<VkTimelineSemaphoreSubmitInfo>(
        info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    if (values == nullptr || values->pSignalSemaphoreValues == nullptr) return;
    const auto count = std::min(info.signalSemaphoreCount, values->signalSemaphoreValueCount);
    for (std::uint32_t index = 0; index < count; ++index)
      signals.emplace_back(info.pSignalSemaphores[index], values->pSignalSemaphoreValues[index]);
  }

  void add(const VkSubmitInfo2& info) {
    for (const auto& each : ListView(info.pCommandBufferInfos, info.commandBufferInfoCount))
      buffers.push_back(each.commandBuffer);
    for (const auto& each : ListView(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount))
      signals.emplace_back(each.semaphore, each.value);
  }

  std::vector<VkCommandBuffer> buffers;
  std::vector<Signal> signals;
};

/// `wait()` calls the driver. One that timed out is part of a longer wait if the program asks
/// again.
template <class Wait>
VkResult waiting_in(DeviceState& device, const char* call, Wait wait, StackId stack = 0) {
  VkResult result = VK_SUCCESS;
  {
    const Waiting waiting(device.work, call, stack);
    result = wait();
  }
  return device.work.checked(call, result);
}

VkResult after_asking(DeviceState& device, const char* call, VkResult result) {
  if (result == VK_TIMEOUT || result == VK_NOT_READY) {
    device.work.still_waiting(call, Submissions::count());
  } else {
    Queues::done_waiting();
  }
  return device.work.checked(call, result);
}

template <class Info, class Function>
VkResult submit(const char* call, Function DeviceState::*function, VkQueue queue,
                std::uint32_t count, const Info* infos, VkFence fence) {
  DeviceState& device = device_of(queue);
  const StackId stack = capture_stack();
  std::uint64_t number = 0;
  if_heap_allows([&] {
    if (following().mark_every == 0) return;
    Batches batches;
    for (std::uint32_t index = 0; index < count; ++index) {
      // Only the last batch's signals say that the whole submission has finished.
      batches.signals.clear();
      batches.add(infos[index]);
    }
    number = device.work.add(queue, batches.buffers, fence, std::move(batches.signals), stack);
  });
  const VkResult result = waiting_in(
      device, call, [&] { return (device.*function)(queue, count, infos, fence); }, stack);
  if (result != VK_SUCCESS) device.work.refused(queue, number);
  if (lacks_memory(result))
    device.main_heap->work_failed({0, journal::Action::wait, {}, {}}, driver_code(result, call));
  return result;
}

VkResult wait_for_fences(VkDevice handle, std::uint32_t count, const VkFence* fences, VkBool32 all,
                         std::uint64_t timeout) {
  constexpr const char* call = "vkWaitForFences";
  DeviceState& device = device_of(handle);
  const VkResult result = waiting_in(
      device, call, [&] { return device.WaitForFences(handle, count, fences, all, timeout); });
  if (result == VK_SUCCESS && (all != VK_FALSE || count == 1)) {
    for (VkFence fence : ListView(fences, count)) device.work.finished(fence);
  }
  return after_asking(device, call, result);
}

VkResult wait_for_semaphores(VkDevice handle, const VkSemaphoreWaitInfo* info,
                             std::uint64_t timeout) {
  constexpr const char* call = "vkWaitSemaphores";
  DeviceState& device = device_of(handle);
  const VkResult result =
      waiting_in(device, call, [&] { return device.WaitSemaphores(handle, info, timeout); });
  const bool all = (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) == 0 || info->semaphoreCount == 1;
  for (std::uint32_t index = 0; result == VK_SUCCESS && all && index < info->semaphoreCount;
       ++index)
    device.work.finished(Signal(info->pSemaphores[index], info->pValues[index]));
  return after_asking(device, call, result);
}

template <class Wait>
VkResult wait_for_idle(const char* call, DeviceState& device, VkQueue queue, Wait wait) {
  const std::uint64_t before = Submissions::count();
  const VkResult result = waiting_in(device, call, wait);
  if (result == VK_SUCCESS) device.work.finished(queue, before);
  Queues::done_waiting();
  return result;
}

/// Gives `note` the submissions of the device that `handle` belongs to.
template <class Note>
DeviceState& noting(const void* handle, Note note) {
  DeviceState& device = device_of(handle);
  if (following().mark_every != 0) if_heap_allows([&] { note(device.work); });
  return device;
}

const char* text_of(const VkDebugUtilsLabelEXT* label) {
  return label != nullptr && label->pLabelName != nullptr ? label->pLabelName : "";
}

}  // namespace

#define PF_COMMAND_LABEL(name)                                                       \
  PF_INTERCEPT(name, [](VkCommandBuffer buffer, const VkDebugUtilsLabelEXT* label) { \
    noting(buffer, [&](Submissions& work) {                                          \
      work.add_label(buffer, text_of(label));                                        \
    }).name(buffer, label);                                                          \
  })

ListView<Intercept> work_intercepts() {
  static const Intercept all[] = {
      PF_INTERCEPT(QueueSubmit,
                   [](auto... values) {
                     return submit("vkQueueSubmit", &DeviceState::QueueSubmit, values...);
                   }),
      PF_INTERCEPT(QueueSubmit2,
                   [](auto... values) {
                     return submit("vkQueueSubmit2", &DeviceState::QueueSubmit2, values...);
                   }),
      PF_INTERCEPT(QueuePresentKHR,
                   [](VkQueue queue, const VkPresentInfoKHR* info) {
                     Device::step();
                     DeviceState& device = device_of(queue);
                     return device.work.checked("vkQueuePresentKHR",
                                                device.QueuePresentKHR(queue, info));
                   }),
      PF_INTERCEPT(WaitForFences, wait_for_fences),
      PF_INTERCEPT(WaitSemaphores, wait_for_semaphores),
      PF_INTERCEPT(QueueWaitIdle,
                   [](VkQueue queue) {
                     DeviceState& device = device_of(queue);
                     return wait_for_idle("vkQueueWaitIdle", device, queue,
                                          [&] { return device.QueueWaitIdle(queue); });
                   }),
      PF_INTERCEPT(DeviceWaitIdle,
                   [](VkDevice handle) {
                     DeviceState& device = device_of(handle);
                     return wait_for_idle("vkDeviceWaitIdle", device, nullptr,
                                          [&] { return device.DeviceWaitIdle(handle); });
                   }),
      PF_INTERCEPT(GetFenceStatus,
                   [](VkDevice handle, VkFence fence) {
                     DeviceState& device = device_of(handle);
                     const VkResult result = device.GetFenceStatus(handle, fence);
                     if (result == VK_SUCCESS) device.work.finished(fence);
                     return after_asking(device, "vkGetFenceStatus", result);
                   }),
      PF_INTERCEPT(GetSemaphoreCounterValue,
                   [](VkDevice handle, VkSemaphore semaphore, std::uint64_t* value) {
                     DeviceState& device = device_of(handle);
                     const VkResult result =
                         device.GetSemaphoreCounterValue(handle, semaphore, value);
                     if (result == VK_SUCCESS) device.work.finished(Signal(semaphore, *value));
                     return device.work.checked("vkGetSemaphoreCounterValue", result);
                   }),
      PF_INTERCEPT(ResetFences,
                   [](VkDevice handle, std::uint32_t count, const VkFence* fences) {
                     DeviceState& device = device_of(handle);
                     for (VkFence fence : ListView(fences, count)) device.work.finished(fence);
                     return device.ResetFences(handle, count, fences);
                   }),
      PF_INTERCEPT(DestroyFence,
                   [](VkDevice handle, VkFence fence, auto host) {
                     DeviceState& device = device_of(handle);
                     device.work.finished(fence);
                     device.DestroyFence(handle, fence, host);
                   }),
      // A handle may be given out again, and must not keep its name.
      PF_INTERCEPT(AllocateCommandBuffers,
                   [](VkDevice handle, const VkCommandBufferAllocateInfo* info, auto buffers) {
                     DeviceState& device = device_of(handle);
                     const VkResult result = device.AllocateCommandBuffers(handle, info, buffers);
                     for (auto left = info->commandBufferCount; result == VK_SUCCESS && left != 0;)
                       device.work.name(number(buffers[--left]), {});
                     return result;
                   }),
      PF_INTERCEPT(DestroyPipeline,
                   [](VkDevice handle, VkPipeline pipeline, auto host) {
                     noting(handle, [&](Submissions& work) {
                       work.name(number(pipeline), {});
                     }).DestroyPipeline(handle, pipeline, host);
                   }),
      PF_INTERCEPT(BeginCommandBuffer,
                   [](VkCommandBuffer buffer, auto info) {
                     return noting(buffer, [&](Submissions& work) { work.begin_recording(buffer); })
                         .BeginCommandBuffer(buffer, info);
                   }),
      PF_INTERCEPT(CmdBindPipeline,
                   [](VkCommandBuffer buffer, auto point, VkPipeline pipeline) {
                     noting(buffer, [&](Submissions& work) {
                       work.add_pipeline(buffer, number(pipeline));
                     }).CmdBindPipeline(buffer, point, pipeline);
                   }),
      PF_INTERCEPT(CmdExecuteCommands,
                   [](VkCommandBuffer buffer, std::uint32_t count, const VkCommandBuffer* inner) {
                     noting(buffer, [&](Submissions& work) {
                       for (VkCommandBuffer each : ListView(inner, count))
                         work.add_secondary(buffer, each);
                     }).CmdExecuteCommands(buffer, count, inner);
                   }),
      PF_COMMAND_LABEL(CmdBeginDebugUtilsLabelEXT),
      PF_COMMAND_LABEL(CmdInsertDebugUtilsLabelEXT),
      PF_INTERCEPT(QueueBeginDebugUtilsLabelEXT,
                   [](VkQueue queue, const VkDebugUtilsLabelEXT* label) {
                     noting(queue, [&](Submissions& work) {
                       work.push_label(queue, text_of(label));
                     }).QueueBeginDebugUtilsLabelEXT(queue, label);
                   }),
      PF_INTERCEPT(QueueEndDebugUtilsLabelEXT,
                   [](VkQueue queue) {
                     noting(queue, [&](Submissions& work) {
                       work.pop_label(queue);
                     }).QueueEndDebugUtilsLabelEXT(queue);
                   }),
  };
  return all;
}

}  // namespace plainfault::layers::vulkan
