#pragma once

#include <vector>

#include "backend/vulkan/objects.hpp"

namespace plainfault::bench {

/// A storage buffer in the device's own memory. One that the host can see may be across a bus,
/// whose slowness would hide what a check costs.
class Resident {
 public:
  template <class T>
  Resident(const vulkan::Queue& queue, const std::vector<T>& contents)
      : allocation_(vulkan::Allocator(queue.physical_device, queue.device)
                        .allocate(Request::buffer("input", contents.size() * sizeof(T)))) {
    const vulkan::test::Buffer<T> staged(queue, contents);
    vulkan::test::Recorder recorder(queue);
    VkCommandBuffer commands = recorder.begin();
    const VkBufferCopy region = {0, 0, contents.size() * sizeof(T)};
    vkCmdCopyBuffer(commands, staged.whole().buffer, allocation_.buffer(), 1, &region);
    // A stream's synchronize also makes the copy visible to later work.
    vulkan::Stream stream(queue);
    stream.submit(vulkan::test::end(commands));
    stream.synchronize();
  }

  [[nodiscard]] VkDescriptorBufferInfo whole() const {
    return {allocation_.buffer(), 0, VK_WHOLE_SIZE};
  }

 private:
  vulkan::Allocation allocation_;
};

}  // namespace plainfault::bench
