#include "watch/layer/opencl/checked/channels.hpp"

#include <unistd.h>
#include <plainfault/fault/channel.hpp>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <list>
#include <map>

namespace plainfault::bounds {
namespace {

// A launch has a channel to itself, so that it can be read while later ones run. Past this many on
// one queue, launches share the newest.
constexpr std::size_t channels_per_queue = 16;

struct Pool;

struct Channel {
  std::shared_ptr<Pool> pool;
  Owned<cl_mem> buffer;
  std::vector<Launched> launches;
  cl_uint failed = 0;
};

/// What belongs to one of the user's queues. It lasts until that is released and its work is read.
struct Pool {
  Context context;
  Owned<cl_command_queue> reader;
  std::vector<Owned<cl_mem>> idle;
  std::size_t in_use = 0;
};

struct Queue {
  unsigned further_references = 0;
  std::shared_ptr<Pool> pool;
};

// The driver is never called under `mutex`, since a callback may launch. A channel is taken out of
// `running` while it is worked on.
struct Channels {
  std::mutex mutex;
  std::map<cl_command_queue, Queue> queues;
  std::list<Channel> running;

  /// Held through a collection, so that a wait on another thread returns after its reports.
  std::mutex collecting;
  std::atomic<pid_t> user{0};
};

std::shared_ptr<Pool> pool_of(cl_command_queue queue, const Context& context) {
  Channels& all = lasting<Channels>();
  {
    const std::lock_guard lock(all.mutex);
    const auto found = all.queues.find(queue);
    if (found != all.queues.end() && found->second.pool) return found->second.pool;
  }
  if (ask<cl_context>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT) != context.get())
    return {};
  auto pool = std::make_shared<Pool>();
  pool->context = context;
  auto* device = ask<cl_device_id>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  if (device != nullptr)
    pool->reader.reset(cl.clCreateCommandQueue(pool->context.get(), device, 0, nullptr));
  if (!pool->reader) return nullptr;
  // Registered this late, it runs before the driver's own clean-up.
  if (all.user.exchange(getpid()) == 0) std::atexit(collect_faults);
  const std::lock_guard lock(all.mutex);
  std::shared_ptr<Pool>& known = all.queues[queue].pool;
  if (!known) known = pool;
  return known;
}

// Gives a list of one, or of none if `may_share` is false and the queue has all that it may.
std::list<Channel> take_channel(const std::shared_ptr<Pool>& pool, bool may_share) {
  Channels& all = lasting<Channels>();
  std::list<Channel> taken;
  const std::lock_guard lock(all.mutex);
  if (pool->in_use >= channels_per_queue) {
    if (!may_share) return taken;
    const auto newest = std::find_if(all.running.rbegin(), all.running.rend(),
                                     [&](const Channel& each) { return each.pool == pool; });
    if (newest != all.running.rend())
      taken.splice(taken.end(), all.running, std::prev(newest.base()));
  }
  if (taken.empty()) {
    taken.emplace_back().pool = pool;
    ++pool->in_use;
    if (!pool->idle.empty()) {
      taken.front().buffer = std::move(pool->idle.back());
      pool->idle.pop_back();
    }
  }
  return taken;
}

bool has_ended(const Channel& channel) {
  return std::all_of(channel.launches.rbegin(), channel.launches.rend(), [](const Launched& each) {
    return ask<cl_int>(cl.clGetEventInfo, each.event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS) <=
           CL_COMPLETE;
  });
}

cl_int read(const Channel& channel, cl_bool blocking, std::size_t offset, std::size_t size,
            void* to) {
  return cl.clEnqueueReadBuffer(channel.pool->reader.get(), channel.buffer.get(), blocking, offset,
                                size, to, 0, nullptr, nullptr);
}

void read_ended(std::list<Channel>& ended) {
  for (Channel& channel : ended) {
    if (channel.launches.empty()) continue;
    channel.failed = 1;
    read(channel, CL_FALSE, sizeof(cl_uint) * PF_STATUS_FAILED, sizeof(cl_uint), &channel.failed);
  }
  for (const Channel& channel : ended) cl.clFinish(channel.pool->reader.get());
  for (Channel& channel : ended) {
    if (channel.failed == 0) continue;
    std::vector<char> bytes(channel::size);
    if (read(channel, CL_TRUE, 0, bytes.size(), bytes.data()) != CL_SUCCESS) bytes.clear();
    report_faults(bytes, channel.launches);
    channel.buffer.reset();
  }
}

void collect(Channels& all) {
  std::list<Channel> unended;
  std::list<Channel> ended;
  {
    const std::lock_guard lock(all.mutex);
    unended.swap(all.running);
  }
  for (auto next = unended.begin(); next != unended.end();) {
    const auto channel = next++;
    if (has_ended(*channel)) ended.splice(ended.end(), unended, channel);
  }
  {
    const std::lock_guard lock(all.mutex);
    all.running.splice(all.running.begin(), unended);
  }
  read_ended(ended);
  const std::lock_guard lock(all.mutex);
  for (Channel& channel : ended) {
    --channel.pool->in_use;
    if (channel.buffer) channel.pool->idle.push_back(std::move(channel.buffer));
  }
}

// Releasing a launch's objects can run a callback of the user's, which may wait.
void collect_guarded(Channels& all) noexcept {
  in_callback = true;
  layers::if_heap_allows([&] { collect(all); });
  in_callback = false;
}

}  // namespace

void with_channel(cl_command_queue queue, Launched launched,
                  const std::function<Owned<cl_event>(cl_mem channel, cl_uint tag)>& launch) {
  Channels& all = lasting<Channels>();
  const std::shared_ptr<Pool> pool = pool_of(queue, launched.program->context());
  if (!pool) return;
  std::list<Channel> taken = take_channel(pool, false);
  if (taken.empty()) {
    if (!in_callback) {
      if (const std::unique_lock lock(all.collecting, std::try_to_lock); lock) collect_guarded(all);
    }
    taken = take_channel(pool, true);
  }
  Channel& channel = taken.front();
  if (!channel.buffer) {
    std::vector<char> fresh(channel::size);
    channel::init(fresh.data(), fresh.size(), channel::Order::any_order);
    channel.buffer.reset(cl.clCreateBuffer(pool->context.get(), CL_MEM_COPY_HOST_PTR, fresh.size(),
                                           fresh.data(), nullptr));
  }
  // Room is made first: once the kernel is queued, nothing may fail.
  Launched& added = channel.launches.emplace_back(std::move(launched));
  if (channel.buffer) {
    added.event = launch(channel.buffer.get(), static_cast<cl_uint>(channel.launches.size()));
  }
  if (!added.event) channel.launches.pop_back();
  const std::lock_guard lock(all.mutex);
  all.running.splice(all.running.end(), taken);
}

void collect_faults() noexcept {
  Channels& all = lasting<Channels>();
  // The child of a fork has none of the driver's threads.
  if (in_callback || all.user == 0 || all.user != getpid()) return;
  const std::lock_guard lock(all.collecting);
  collect_guarded(all);
}

void hold_queue(cl_command_queue queue) noexcept {
  Channels& all = lasting<Channels>();
  const std::lock_guard lock(all.mutex);
  layers::if_heap_allows([&] { ++all.queues[queue].further_references; });
}

void drop_queue(cl_command_queue queue) noexcept {
  Channels& all = lasting<Channels>();
  std::shared_ptr<Pool> released_after_the_lock;
  const std::lock_guard lock(all.mutex);
  const auto found = all.queues.find(queue);
  if (found == all.queues.end() || found->second.further_references-- != 0) return;
  released_after_the_lock = std::move(found->second.pool);
  all.queues.erase(found);
}

}  // namespace plainfault::bounds
