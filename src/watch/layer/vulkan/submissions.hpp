#pragma once

#include <vulkan/vulkan_core.h>

#include <deque>
#include <map>
#include <memory>
#include <unordered_map>

#include "watch/layer/work/waits.hpp"

namespace plainfault::layers::vulkan {

struct DeviceState;

/// A device's submissions that are not known to have finished, with their debug names and labels.
/// The layer adds no fence, so it knows only what the program's own fences and semaphores tell.
class Submissions final : public Queues {
 public:
  /// One value of a timeline semaphore.
  using Signal = std::pair<VkSemaphore, std::uint64_t>;

  explicit Submissions(const DeviceState& device) : device_(device) {}

  [[nodiscard]] const char* api() const override { return "Vulkan"; }
  void list(Listing& listing, const journal::Stopped& why) override;

  // What the program calls things. Any of these may throw std::bad_alloc.
  void name(std::uint64_t handle, std::string_view text);
  void begin_recording(VkCommandBuffer buffer);
  void add_label(VkCommandBuffer buffer, std::string_view text);
  void add_pipeline(VkCommandBuffer buffer, std::uint64_t pipeline);
  void add_secondary(VkCommandBuffer buffer, VkCommandBuffer secondary);
  void push_label(VkQueue queue, std::string_view text);
  void pop_label(VkQueue queue);

  /// Gives its number.
  std::uint64_t add(VkQueue queue, ListView<VkCommandBuffer> buffers, VkFence fence,
                    std::vector<Signal> signals, StackId stack);
  void refused(VkQueue queue, std::uint64_t number) noexcept;

  /// How many there have been. A wait takes this as it begins, and gives it to finished().
  [[nodiscard]] static std::uint64_t count() { return count_; }

  /// With a null queue, on every one.
  void finished(VkQueue queue, std::uint64_t up_to) noexcept;
  /// It has been signalled, or is being reset or destroyed, which is allowed only after that.
  void finished(VkFence fence) noexcept;
  void finished(Signal signal) noexcept;

  /// Gives `result`. If that is the first to say that the device is lost, the user is told.
  VkResult checked(const char* call, VkResult result) noexcept;

 private:
  using Labels = std::vector<std::string>;

  struct Submission {
    std::uint64_t number;
    Labels labels;
    VkFence fence;
    std::vector<Signal> signals;
    StackId stack;
  };

  struct Queue {
    std::uint64_t number = 0;
    Labels open_labels;
    std::deque<Submission> unfinished;
    bool has_unlisted = false;
  };

  Queue& queue_of(VkQueue handle);
  template <class IsDone>
  void drop_through(IsDone is_done) noexcept;
  void ask_driver();

  const DeviceState& device_;
  static inline std::atomic<std::uint64_t> count_{0};
  std::atomic<bool> is_lost_{false};

  std::mutex mutex_;
  std::unordered_map<std::uint64_t, std::string> names_;
  std::unordered_map<VkCommandBuffer, Labels> recorded_;
  std::map<VkQueue, Queue> queues_;
};

}  // namespace plainfault::layers::vulkan
