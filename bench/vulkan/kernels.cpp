#include <map>
#include <memory>

#include "backend/vulkan/objects.hpp"
#include "kernels/workloads.hpp"
#include "support/interleave.hpp"
#include "support/vulkan_device.hpp"
#include "vulkan/resident.hpp"

namespace plainfault::bench {
namespace {

using namespace vulkan::test;

// Each variant's command buffer is recorded once.
class Kernels {
 public:
  explicit Kernels(const Workload& w)
      : result_(queue_, std::vector<float>(w.result_count)),
        floats_(queue_, w.floats),
        weights_(queue_, w.weights),
        ints_(queue_, std::vector<std::int32_t>(w.ints.begin(), w.ints.end())),
        offsets_(queue_, w.offsets) {
    for (const auto& [variant, ending] : {std::pair(Variant::unchecked, ".unchecked.spv"),
                                          {Variant::silent, ".silent.spv"},
                                          {Variant::checked, ".checked.spv"}}) {
      kernels_.try_emplace(variant, queue_.device, read_shader(SHADERS, w.kernel + ending));
    }
    const auto all = static_cast<std::uint32_t>(w.threads / 256);
    if (is_gpu(queue_.physical_device)) {
      record(w, all, gpu_launches);
      return;
    }
    // On a slow driver every variant runs fewer threads, or this would take many minutes.
    record(w, 1, 1);
    run(Variant::checked);
    for (std::uint32_t groups = 2; groups < 2 * all; groups *= 2) {
      if (seconds([&] { run(Variant::checked); }) > 0.04) break;
      record(w, std::min(groups, all), 1);
    }
  }

  // Only the checked kernel pays for the read of the channel.
  void run(Variant variant) {
    stream_.submit(commands_.at(variant));
    if (variant == Variant::checked) {
      stream_.synchronize();
    } else {
      require(vkQueueWaitIdle(queue_.queue), "vkQueueWaitIdle");
    }
  }

 private:
  void record(const Workload& w, std::uint32_t groups, int launches) {
    tags_.clear();
    for (const auto& [variant, kernel] : kernels_) {
      VkCommandBuffer commands = commands_[variant] = recorder_.begin();
      for (int i = 0; i < launches; ++i) {
        barrier(commands, result_.whole());
        const std::uint32_t tag = variant == Variant::checked
                                      ? tags_.emplace_back(stream_.tag("kernel", commands)).value()
                                      : 0;
        recorder_.dispatch(
            commands, kernel,
            {{result_.whole(), floats_.whole(), weights_.whole(), ints_.whole(), offsets_.whole(),
              stream_.channel()}},
            {static_cast<std::uint32_t>(w.size), static_cast<std::uint32_t>(w.width), tag},
            {groups, 1, 1});
      }
      end(commands);
    }
  }

  vulkan::Context context_;
  const vulkan::Queue& queue_ = context_.queue();
  Resident result_, floats_, weights_, ints_, offsets_;
  std::map<Variant, Kernel> kernels_;
  Recorder recorder_{queue_};
  std::map<Variant, VkCommandBuffer> commands_;
  vulkan::Stream stream_{queue_};
  std::vector<vulkan::Tag> tags_;
};

const bool registered = register_kernel_benchmarks("vulkan", [](const Workload& workload) {
  return
      [kernels = std::make_shared<Kernels>(workload)](Variant variant) { kernels->run(variant); };
});

}  // namespace
}  // namespace plainfault::bench
