#include <plainfault/backend/metal/stream.hpp>
#include <plainfault/core/format.hpp>

#include <algorithm>
#include <list>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "backend/metal/failure.hpp"
#include "backend/metal/objects.hpp"
#include "backend/metal/transport.hpp"
#include "fault/attempt.hpp"
#include "fault/refusal.hpp"
#include "fault/tracker.hpp"
#include "memory/late/late_failure.hpp"

namespace plainfault::metal {
namespace {

constexpr std::size_t buffer_slots = 31;

[[noreturn]] void refuse(const LaunchInfo& info, std::string_view reason) {
  throw plainfault::detail::refusal(info, reason, 0);
}

bool committed(id<MTLCommandBuffer> commands) {
  return commands.status >= MTLCommandBufferStatusCommitted;
}

detail::CommandError error_of(id<MTLCommandBuffer> commands) {
  NSError* error = commands.error;
  return {detail::from_native(commands.label), detail::from_native(error.domain), error.code,
          detail::from_native(error.localizedDescription)};
}

/// The launches of one command buffer.
struct Batch {
  /// Null once it is discarded.
  Handle<MTL::CommandBuffer> commands;
  std::vector<std::uint32_t> tags;
  std::optional<memory::InFlight> in_flight;
};

}  // namespace

// It asks each command buffer for its status, and adds no completion handler: no code of the
// stream's then runs on Metal's threads, or after the stream is gone.
struct Stream::State {
  using Batches = std::list<Batch>;

  State(Ref<MTL::CommandQueue> queue, std::optional<Allocator> owner, channel::Order order)
      : allocator(std::move(owner)), transport(queue, order) {}

  // The tracker then prints what is left.
  ~State() {
    plainfault::detail::attempt([&] { collect(); });
  }

  Batches::iterator find(Ref<MTL::CommandBuffer> commands) {
    const auto same = [&](const Batch& batch) {
      return batch.commands.get().cpp() == commands.cpp();
    };
    const auto found = std::find_if(batches.rbegin(), batches.rend(), same);
    return found == batches.rend() ? batches.end() : std::prev(found.base());
  }

  Batch& batch_of(Ref<MTL::CommandBuffer> commands) {
    if (const auto known = find(commands); known != batches.end()) return *known;
    retire_ended();
    Batch& batch = batches.emplace_back(Batch{detail::retain(commands), {}, {}});
    if (allocator) batch.in_flight.emplace(allocator->ledger());
    return batch;
  }

  Batches::iterator retire(Batches::iterator batch) {
    for (const std::uint32_t tag : batch->tags) tracker.release(tag);
    return batches.erase(batch);
  }

  void retire_ended() {
    // A tag that is released now could be judged by the wrong one of the two channels.
    if (swapping) return;
    const detail::Pool pool;
    for (auto batch = batches.begin(); batch != batches.end();) {
      const MTLCommandBufferStatus status = batch->commands.get().objc().status;
      if (status == MTLCommandBufferStatusError && !failed) note_failure(*batch);
      const bool ended = !batch->commands || status >= MTLCommandBufferStatusCompleted;
      batch = ended ? retire(batch) : std::next(batch);
    }
    transport.set_busy(!batches.empty());
  }

  // Only the first since a synchronize is kept: those after it are its echoes.
  void note_failure(Batch& batch) {
    constexpr std::size_t shown = 8;
    failed = detail::explain(error_of(batch.commands.get()),
                             batch.in_flight ? &*batch.in_flight : nullptr);
    const std::size_t count = batch.tags.size();
    for (std::size_t i = count - std::min(count, shown); i < count; ++i) {
      failed->failure.recent.push_back(tracker.describe(batch.tags[i]));
    }
    transport.note(failed->failure);
  }

  FaultReport synchronize(std::optional<AllocationError>& shortage) {
    const std::lock_guard one_at_a_time(synchronize_mutex);
    const auto lock = collect();
    if (const auto ended = std::exchange(failed, std::nullopt)) shortage = ended->shortage;
    return tracker.synchronize();
  }

  /// Readies the transport for the tracker to read, under the lock that it gives. It never waits
  /// under that lock: the queue may be held up by a command buffer that another thread has enqueued
  /// and is still binding launches to.
  std::unique_lock<std::mutex> collect() {
    wait();
    std::unique_lock lock(mutex);
    retire_ended();
    if (transport.look()) {
      swapping = true;
      lock.unlock();
      transport.swap_on_device();
      lock.lock();
      swapping = false;
    }
    return lock;
  }

  /// Other threads can launch meanwhile.
  void wait() {
    const detail::Pool pool;
    std::vector<Handle<MTL::CommandBuffer>> running;
    std::unique_lock lock(mutex);
    for (const Batch& batch : batches) {
      if (committed(batch.commands.get())) running.push_back(detail::retain(batch.commands.get()));
    }
    lock.unlock();
    for (const auto& commands : running) [commands.get().objc() waitUntilCompleted];
  }

  const std::optional<Allocator> allocator;
  std::mutex synchronize_mutex;
  /// Guards all that follows.
  std::mutex mutex;
  /// While this is set, the transport belongs to the thread in collect().
  bool swapping = false;
  Batches batches;
  std::optional<detail::Explanation> failed;
  detail::SharedTransport transport;
  plainfault::detail::Tracker tracker{transport};
};

Stream::Stream(Ref<MTL::CommandQueue> queue, channel::Order order)
    : state_(std::make_unique<State>(queue, std::nullopt, order)) {}
Stream::Stream(Ref<MTL::CommandQueue> queue, const Allocator& allocator, channel::Order order)
    : state_(std::make_unique<State>(queue, allocator, order)) {}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

void Stream::bind(const LaunchInfo& info, Ref<MTL::CommandBuffer> commands,
                  Ref<MTL::ComputeCommandEncoder> encoder, std::size_t index,
                  ListView<MemoryHandle> uses) {
  if (encoder.objc() == nil) refuse(info, "the encoder is nil");
  if (index > buffer_slots - 2) {
    std::string reason;
    format_to(reason, "the channel and its tag need two buffer indices from {}, and the last is {}",
              {index, buffer_slots - 1});
    refuse(info, reason);
  }
  const std::uint32_t number = tag(info, commands, uses);
  [encoder.objc() setBuffer:channel().objc() offset:0 atIndex:index];
  [encoder.objc() setBytes:&number length:sizeof number atIndex:index + 1];
}

std::uint32_t Stream::tag(const LaunchInfo& info, Ref<MTL::CommandBuffer> commands,
                          ListView<MemoryHandle> uses) {
  if (commands.objc() == nil) refuse(info, "the command buffer is nil");
  if (committed(commands)) refuse(info, "the command buffer has been committed");
  const std::lock_guard lock(state_->mutex);
  Batch& batch = state_->batch_of(commands);
  if (batch.in_flight) batch.in_flight->add({"launch", info.label, info.where}, uses);
  return batch.tags.emplace_back(state_->tracker.hold(info));
}

void Stream::discard(Ref<MTL::CommandBuffer> commands) {
  const std::lock_guard lock(state_->mutex);
  const auto batch = state_->find(commands);
  if (batch == state_->batches.end() || committed(commands)) return;
  batch->commands = {};
  state_->retire_ended();
}

void Stream::synchronize() {
  std::optional<AllocationError> shortage;
  FaultReport report = state_->synchronize(shortage);
  memory::throw_if_failed(std::move(report), shortage);
}

FaultReport Stream::try_synchronize() {
  std::optional<AllocationError> shortage;
  return state_->synchronize(shortage);
}

Ref<MTL::CommandQueue> Stream::queue() const noexcept { return state_->transport.queue(); }

Ref<MTL::Buffer> Stream::channel() const noexcept { return state_->transport.buffer(); }

}  // namespace plainfault::metal
