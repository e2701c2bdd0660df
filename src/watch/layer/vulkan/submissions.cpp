#include "watch/layer/vulkan/submissions.hpp"

#include <algorithm>

#include "watch/layer/vulkan/state.hpp"

namespace plainfault::layers::vulkan {
namespace {

constexpr std::size_t most_labels = 32;
constexpr std::size_t most_unfinished = 1024;

void add_to(std::vector<std::string>& labels, std::string_view text) {
  text = text.substr(0, 255);
  if (!text.empty() && labels.size() < most_labels &&
      std::find(labels.begin(), labels.end(), text) == labels.end())
    labels.emplace_back(text);
}

}  // namespace

void Submissions::name(std::uint64_t handle, std::string_view text) {
  const std::lock_guard lock(mutex_);
  if (text.empty()) {
    names_.erase(handle);
  } else {
    names_[handle] = text.substr(0, 255);
  }
}

void Submissions::begin_recording(VkCommandBuffer buffer) {
  const std::lock_guard lock(mutex_);
  recorded_.erase(buffer);
}

void Submissions::add_label(VkCommandBuffer buffer, std::string_view text) {
  const std::lock_guard lock(mutex_);
  add_to(recorded_[buffer], text);
}

void Submissions::add_pipeline(VkCommandBuffer buffer, std::uint64_t pipeline) {
  const std::lock_guard lock(mutex_);
  if (const auto named = names_.find(pipeline); named != names_.end())
    add_to(recorded_[buffer], named->second);
}

void Submissions::add_secondary(VkCommandBuffer buffer, VkCommandBuffer secondary) {
  const std::lock_guard lock(mutex_);
  const auto inner = recorded_.find(secondary);
  if (inner == recorded_.end()) return;
  for (const std::string& label : Labels(inner->second)) add_to(recorded_[buffer], label);
}

void Submissions::push_label(VkQueue queue, std::string_view text) {
  const std::lock_guard lock(mutex_);
  queue_of(queue).open_labels.emplace_back(text);
}

void Submissions::pop_label(VkQueue queue) {
  const std::lock_guard lock(mutex_);
  if (Labels& open = queue_of(queue).open_labels; !open.empty()) open.pop_back();
}

Submissions::Queue& Submissions::queue_of(VkQueue handle) {
  Queue& queue = queues_[handle];
  if (queue.number == 0) queue.number = queues_.size();
  return queue;
}

std::uint64_t Submissions::add(VkQueue queue, ListView<VkCommandBuffer> buffers, VkFence fence,
                               std::vector<Signal> signals, StackId stack) {
  const std::lock_guard lock(mutex_);
  Queue& known = queue_of(queue);
  Labels labels;
  for (VkCommandBuffer buffer : buffers) {
    if (const auto named = names_.find(number(buffer)); named != names_.end())
      add_to(labels, named->second);
    if (const auto found = recorded_.find(buffer); found != recorded_.end()) {
      for (const std::string& label : found->second) add_to(labels, label);
    }
  }
  for (const std::string& label : known.open_labels) add_to(labels, label);
  if (known.unfinished.size() == most_unfinished) {
    known.unfinished.pop_front();
    known.has_unlisted = true;
  }
  known.unfinished.push_back({++count_, std::move(labels), fence, std::move(signals), stack});
  return known.unfinished.back().number;
}

void Submissions::refused(VkQueue queue, std::uint64_t number) noexcept {
  const std::lock_guard lock(mutex_);
  const auto found = queues_.find(queue);
  if (found == queues_.end()) return;
  auto& unfinished = found->second.unfinished;
  if (!unfinished.empty() && unfinished.back().number == number) unfinished.pop_back();
}

/// A signal comes after all that was submitted to its queue before it. It needs the lock.
template <class IsDone>
void Submissions::drop_through(IsDone is_done) noexcept {
  // Once the device is lost, its fences and waits may say anything.
  if (is_lost_) return;
  for (auto& [handle, queue] : queues_) {
    auto& all = queue.unfinished;
    const auto last = std::find_if(all.rbegin(), all.rend(), [&, handle = handle](auto& each) {
      return is_done(handle, each);
    });
    if (last != all.rend()) queue.has_unlisted = false;
    all.erase(all.begin(), last.base());
  }
}

void Submissions::finished(VkQueue queue, std::uint64_t up_to) noexcept {
  const std::lock_guard lock(mutex_);
  drop_through([&](VkQueue on, const Submission& each) {
    return (queue == nullptr || on == queue) && each.number <= up_to;
  });
}

void Submissions::finished(VkFence fence) noexcept {
  if (fence == VK_NULL_HANDLE) return;
  const std::lock_guard lock(mutex_);
  drop_through([&](VkQueue, const Submission& each) { return each.fence == fence; });
}

void Submissions::finished(Signal signal) noexcept {
  const std::lock_guard lock(mutex_);
  drop_through([&](VkQueue, const Submission& each) {
    return std::any_of(each.signals.begin(), each.signals.end(), [&](const Signal& own) {
      return own.first == signal.first && own.second <= signal.second;
    });
  });
}

/// The lock keeps the program from resetting or destroying a fence meanwhile.
void Submissions::ask_driver() {
  drop_through([&](VkQueue, const Submission& each) {
    return each.fence != VK_NULL_HANDLE &&
           device_.GetFenceStatus(device_.handle, each.fence) == VK_SUCCESS;
  });
}

void Submissions::list(Listing& listing, const journal::Stopped& why) {
  const std::lock_guard lock(mutex_);
  if (why.cause == journal::Stopped::Cause::wait) ask_driver();
  for (const auto& [handle, queue] : queues_) {
    listing.has_unlisted |= queue.has_unlisted;
    const auto named = names_.find(number(handle));
    for (const Submission& each : queue.unfinished) {
      journal::Unfinished& work = listing.work.emplace_back();
      work.kind = journal::Unfinished::Kind::submission;
      work.number = each.number;
      work.queue = "queue " + (named != names_.end() ? '"' + named->second + '"'
                                                     : std::to_string(queue.number));
      work.labels = each.labels;
      work.stack = each.stack;
    }
  }
}

VkResult Submissions::checked(const char* call, VkResult result) noexcept {
  if (result != VK_ERROR_DEVICE_LOST || is_lost_.exchange(true)) return result;
  if_heap_allows([&] {
    report({journal::Stopped::Cause::device,
            {},
            "the Vulkan device was lost",
            owned(driver_code(result, call)),
            capture_stack()});
  });
  return result;
}

}  // namespace plainfault::layers::vulkan
