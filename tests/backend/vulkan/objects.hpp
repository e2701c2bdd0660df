// The Vulkan objects that a runtime would have of its own.
#pragma once

#include <plainfault/vulkan.hpp>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>
#include <vector>

#include "backend/vulkan/status.hpp"

namespace plainfault::vulkan::test {

using detail::blank;
using detail::make;
using detail::require;

/// From the folder that the build put it in, or from PLAINFAULT_SHADERS for a program that has
/// moved.
inline std::vector<std::uint32_t> read_shader(const char* built_in, const std::string& name) {
  const char* moved = std::getenv("PLAINFAULT_SHADERS");
  const std::string path = (moved != nullptr ? moved : built_in) + ("/" + name);
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) throw std::runtime_error("cannot read " + path);
  const std::streamsize bytes = file.tellg();
  std::vector<std::uint32_t> words(static_cast<std::size_t>(bytes) / 4);
  file.seekg(0).read(reinterpret_cast<char*>(words.data()), bytes);
  return words;
}

/// A storage buffer that the host can see.
template <class T>
class Buffer {
 public:
  Buffer(const Queue& queue, const std::vector<T>& contents) : count_(contents.size()) {
    const AllocatorOptions mapped{VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                  VK_MEMORY_PROPERTY_HOST_COHERENT_BIT};
    allocation_ = Allocator(queue.physical_device, queue.device, mapped)
                      .allocate(Request::buffer("test", count_ * sizeof(T)));
    require(vkMapMemory(queue.device, allocation_.memory(), 0, VK_WHOLE_SIZE, 0, &data_),
            "vkMapMemory");
    std::copy(contents.begin(), contents.end(), data());
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(data_); }
  [[nodiscard]] std::vector<T> read() const { return {data(), data() + count_}; }
  [[nodiscard]] VkDescriptorBufferInfo whole() const {
    return {allocation_.buffer(), 0, VK_WHOLE_SIZE};
  }

 private:
  Allocation allocation_;
  std::size_t count_;
  void* data_ = nullptr;
};

/// For each descriptor set, the storage buffer at each binding.
using Bindings = std::vector<std::vector<VkDescriptorBufferInfo>>;

/// A pipeline with two sets of up to six storage buffers, and 16 bytes of push constants.
class Kernel {
 public:
  /// `group` is the specialization constant 0.
  Kernel(VkDevice device, const std::vector<std::uint32_t>& code, std::uint32_t group = 1) {
    VkDescriptorSetLayoutBinding slots[bindings];
    for (std::uint32_t i = 0; i < bindings; ++i) {
      slots[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
    }
    auto set =
        blank<VkDescriptorSetLayoutCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
    set.bindingCount = bindings;
    set.pBindings = slots;
    set_layout = make(device, set, vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                      "vkCreateDescriptorSetLayout");

    const VkDescriptorSetLayout sets[] = {set_layout.get(), set_layout.get()};
    const VkPushConstantRange constants = {VK_SHADER_STAGE_COMPUTE_BIT, 0, 16};
    const VkPipelineLayoutCreateInfo whole = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 2, sets, 1, &constants};
    layout = make(device, whole, vkCreatePipelineLayout, vkDestroyPipelineLayout,
                  "vkCreatePipelineLayout");

    const VkShaderModuleCreateInfo words = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                            4 * code.size(), code.data()};
    const auto module =
        make(device, words, vkCreateShaderModule, vkDestroyShaderModule, "vkCreateShaderModule");
    const VkSpecializationMapEntry entry = {0, 0, sizeof group};
    const VkSpecializationInfo specialization = {1, &entry, sizeof group, &group};
    auto info = blank<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
    info.stage.module = module.get();
    info.stage.pName = "main";
    info.stage.pSpecializationInfo = &specialization;
    info.layout = layout.get();
    VkPipeline made = VK_NULL_HANDLE;
    require(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &made),
            "vkCreateComputePipelines");
    pipeline = {device, made, vkDestroyPipeline};
  }

  static constexpr std::uint32_t bindings = 6;
  Handle<VkDescriptorSetLayout> set_layout;
  Handle<VkPipelineLayout> layout;
  Handle<VkPipeline> pipeline;
};

/// Makes command buffers and descriptor sets, which last as long as it does. For one thread.
class Recorder {
 public:
  explicit Recorder(const Queue& queue, std::uint32_t max_sets = 64) : device_(queue.device) {
    auto commands = blank<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    commands.queueFamilyIndex = queue.family;
    commands_ =
        make(device_, commands, vkCreateCommandPool, vkDestroyCommandPool, "vkCreateCommandPool");
    const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                       Kernel::bindings * max_sets};
    const VkDescriptorPoolCreateInfo sets = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, max_sets, 1, &size};
    sets_ = make(device_, sets, vkCreateDescriptorPool, vkDestroyDescriptorPool,
                 "vkCreateDescriptorPool");
  }

  VkCommandBuffer begin() {
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              nullptr, commands_.get(),
                                              VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    require(vkAllocateCommandBuffers(device_, &info, &commands), "vkAllocateCommandBuffers");
    auto start = blank<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    start.flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    require(vkBeginCommandBuffer(commands, &start), "vkBeginCommandBuffer");
    return commands;
  }

  /// Leaves out the bindings that have no buffer.
  void dispatch(VkCommandBuffer commands, const Kernel& kernel, const Bindings& bindings,
                const std::vector<std::uint32_t>& constants, VkExtent3D groups) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel.pipeline.get());
    for (std::uint32_t number = 0; number < bindings.size(); ++number) {
      VkDescriptorSet set = make_set(kernel, bindings[number]);
      vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel.layout.get(), number,
                              1, &set, 0, nullptr);
    }
    if (!constants.empty()) {
      vkCmdPushConstants(commands, kernel.layout.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                         static_cast<std::uint32_t>(4 * constants.size()), constants.data());
    }
    vkCmdDispatch(commands, groups.width, groups.height, groups.depth);
  }

 private:
  VkDescriptorSet make_set(const Kernel& kernel,
                           const std::vector<VkDescriptorBufferInfo>& buffers) {
    const VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                              nullptr, sets_.get(), 1, &kernel.set_layout.get()};
    auto write = blank<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
    require(vkAllocateDescriptorSets(device_, &info, &write.dstSet), "vkAllocateDescriptorSets");
    write.descriptorCount = 1;
    write.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    for (; write.dstBinding < buffers.size(); ++write.dstBinding) {
      write.pBufferInfo = &buffers[write.dstBinding];
      if (write.pBufferInfo->buffer == VK_NULL_HANDLE) continue;
      vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
    }
    return write.dstSet;
  }

  VkDevice device_;
  Handle<VkCommandPool> commands_;
  Handle<VkDescriptorPool> sets_;
};

/// Orders dispatches' use of one buffer alone, so that a stream must look after its own channel.
inline void barrier(VkCommandBuffer commands, const VkDescriptorBufferInfo& buffer) {
  auto info = blank<VkBufferMemoryBarrier>(VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER);
  info.srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT;
  info.dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT;
  info.srcQueueFamilyIndex = info.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
  info.buffer = buffer.buffer;
  info.size = VK_WHOLE_SIZE;
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                       VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 0, nullptr, 1, &info, 0, nullptr);
}

inline VkCommandBuffer end(VkCommandBuffer commands) {
  require(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
  return commands;
}

}  // namespace plainfault::vulkan::test
