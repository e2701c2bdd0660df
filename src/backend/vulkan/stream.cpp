#include <plainfault/backend/vulkan/stream.hpp>

#include <optional>
#include <utility>
#include <vector>

#include "backend/vulkan/result_name.hpp"
#include "backend/vulkan/status.hpp"
#include "backend/vulkan/transport.hpp"
#include "fault/attempt.hpp"
#include "fault/tracker.hpp"
#include "memory/late/late_failure.hpp"

namespace plainfault::vulkan {

struct detail::StreamState {
  StreamState(const Queue& queue, channel::Order order) : transport(queue, order) {}

  std::optional<Allocator> allocator;
  QueueTransport transport;
  plainfault::detail::Tracker tracker{transport, plainfault::detail::Tracker::Held::listed};
};

Tag& Tag::operator=(Tag other) noexcept {
  std::swap(stream_, other.stream_);
  std::swap(value_, other.value_);
  return *this;
}

Tag::~Tag() {
  if (const auto stream = stream_.lock()) {
    plainfault::detail::attempt([&] { stream->tracker.release(value_); });
  }
}

Stream::Stream(const Queue& queue, channel::Order order)
    : state_(std::make_shared<detail::StreamState>(queue, order)) {}
Stream::Stream(const Queue& queue, const Allocator& allocator, channel::Order order)
    : Stream(queue, order) {
  state_->allocator = allocator;
}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

VkDescriptorBufferInfo Stream::channel() const noexcept {
  return {state_->transport.buffer(), 0, channel::size};
}

Tag Stream::tag(const LaunchInfo& info, VkCommandBuffer commands) {
  Tag made;
  made.value_ = state_->tracker.hold(info);
  made.stream_ = state_;
  state_->transport.order_dispatch(commands);
  return made;
}

void Stream::submit(VkCommandBuffer commands, VkFence fence, ListView<VkDeviceMemory> uses,
                    SourceLocation where) {
  constexpr const char* call = "vkQueueSubmit";
  const auto send = [&] { return state_->transport.submit(commands, fence); };
  if (!state_->allocator) return detail::require(send(), call);

  const auto is_shortage = [](VkResult given) { return given == VK_ERROR_OUT_OF_DEVICE_MEMORY; };
  const Work work = {"a submission", {}, where};
  Ledger& ledger = state_->allocator->ledger();
  const VkResult result = memory::submit_making_room(ledger, work, send, is_shortage);
  if (!is_shortage(result)) {
    detail::require(result, call);
    for (VkDeviceMemory memory : uses) ledger.first_use(memory);
    return;
  }
  FirstUses first_uses(ledger);
  first_uses.add(work, std::vector<MemoryHandle>(uses.begin(), uses.end()));
  throw AllocationError(first_uses.refused(work, {call, detail::result_name(result), result}));
}

void Stream::synchronize() { throw_if_failed(try_synchronize()); }

FaultReport Stream::try_synchronize() { return state_->tracker.synchronize(); }

}  // namespace plainfault::vulkan
