#include <map>

#include "backend/vulkan/objects.hpp"
#include "backend/vulkan/validated.hpp"
#include "conformance/backend.hpp"

namespace plainfault::conformance {
namespace {

using namespace vulkan::test;

VkPhysicalDeviceFeatures wide_numbers() {
  VkPhysicalDeviceFeatures features{};
  features.shaderInt64 = features.shaderFloat64 = VK_TRUE;
  return features;
}

// Vulkan has no switch for fast math: a driver may always assume that there are no NaNs.
class VulkanDevice final : public Device {
 public:
  explicit VulkanDevice(Build build) : ending_(build == Build::no_reporting ? ".silent" : "") {}

  void launch(const LaunchInfo& info, const std::string& name, const Grid& grid,
              const Inputs& inputs) override {
    const std::lock_guard lock(mutex_);
    const auto group = static_cast<std::uint32_t>(grid.group != 0    ? grid.group
                                                  : grid.x % 32 == 0 ? 32
                                                                     : 1);
    const auto code = read_shader(SHADERS, name + ending_ + ".spv");
    const Kernel& kernel =
        kernels_.try_emplace({name, group}, queue_.device, code, group).first->second;
    VkCommandBuffer commands = recorder_.begin();
    const vulkan::Tag tag = stream_.tag(info, commands);
    barrier(commands, result_.whole());
    recorder_.dispatch(
        commands, kernel,
        {{upload(inputs.ints), upload(inputs.floats), result_.whole(), stream_.channel()}},
        {tag.value()},
        {static_cast<std::uint32_t>(grid.x / group), static_cast<std::uint32_t>(grid.y),
         static_cast<std::uint32_t>(grid.z)});
    stream_.submit(end(commands));
  }

  void synchronize() override { stream_.synchronize(); }
  FaultReport try_synchronize() override { return stream_.try_synchronize(); }
  std::vector<float> output() override { return result_.read(); }

 private:
  static constexpr std::size_t arena_bytes = 8 << 20;
  static constexpr std::size_t alignment = 256;

  template <class T>
  VkDescriptorBufferInfo upload(const std::vector<T>& values) {
    const VkDescriptorBufferInfo place = {arena_.whole().buffer, used_, values.size() * sizeof(T)};
    used_ += (place.range + alignment - 1) / alignment * alignment;
    if (used_ > arena_bytes) throw std::length_error("the test's inputs have filled their buffer");
    std::memcpy(arena_.data() + place.offset, values.data(), place.range);
    return place;
  }

  std::string ending_;
  std::mutex mutex_;
  Validated context_{wide_numbers()};
  const vulkan::Queue& queue_ = context_.queue();
  Buffer<char> arena_{queue_, std::vector<char>(arena_bytes)};
  std::size_t used_ = 0;
  Buffer<float> result_{queue_, std::vector<float>(output_size, untouched)};
  std::map<std::pair<std::string, std::uint32_t>, Kernel> kernels_;
  Recorder recorder_{queue_, 11000};
  vulkan::Stream stream_{queue_};
};

std::unique_ptr<Device> make(Build build) { return std::make_unique<VulkanDevice>(build); }

INSTANTIATE_TEST_SUITE_P(Vulkan, Conformance, testing::Values(Backend{make, all & ~strings}));

}  // namespace
}  // namespace plainfault::conformance
