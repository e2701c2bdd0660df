#include "watch/layer/opencl/checked/channels.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <map>
#include <thread>

#include "watch/layer/poller.hpp"

namespace plainfault::bounds {
namespace {

// A launch has a channel to itself, so that it can be read while later ones run. Past this many on
// one queue, launches of one kernel from one place share a channel, and count as one launch in it.
// So a flood of them fills no more of it than one would.
constexpr std::size_t channels_per_queue = 16;
// Past this many, they share it from any place, and the place is not known.
constexpr std::size_t channels_with_places = 256;
constexpr std::size_t launches_per_channel = 4096;

struct Pool;

struct Channel {
  std::shared_ptr<Pool> pool;
  std::unique_ptr<ChannelMemory::Block> block;
  Launched launched;
  std::vector<Owned<cl_event>> events;
  std::uint64_t latest = 0;  ///< Drain::launches_so_far(), once its last launch was queued.
};

/// What belongs to one of the user's queues. It lasts until that is released and its work is read.
struct Pool {
  Pool(const Context& context, cl_device_id device) : memory(context, device) {}

  ChannelMemory memory;
  bool in_order = true;
  std::vector<std::unique_ptr<ChannelMemory::Block>> idle;
  std::atomic<std::size_t> in_use{0};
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
  std::atomic<std::uint64_t> launches{0};
};

bool collect_and_see_if_any_run() noexcept {
  collect_faults();
  Channels& all = lasting<Channels>();
  const std::lock_guard lock(all.mutex);
  return !all.running.empty();
}

// A program may end, or crash, without ever waiting for a launch that has long ended.
layers::Poller& poller() {
  static auto* const made =
      new layers::Poller(collect_and_see_if_any_run, std::chrono::milliseconds(5));
  return *made;
}

std::shared_ptr<Pool> pool_of(cl_command_queue queue, const Context& context) {
  Channels& all = lasting<Channels>();
  {
    const std::lock_guard lock(all.mutex);
    const auto found = all.queues.find(queue);
    if (found != all.queues.end() && found->second.pool) return found->second.pool;
  }
  if (ask<cl_context>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT) != context.get())
    return {};
  auto pool = std::make_shared<Pool>(
      context, ask<cl_device_id>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE));
  pool->in_order =
      (ask<cl_command_queue_properties>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) &
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  if (all.user.exchange(getpid()) == 0) {
    // Registered this late, it runs before the driver's own clean-up.
    std::atexit([] { poller().finish(); });
    const auto unlock = [] { lasting<Channels>().mutex.unlock(); };
    pthread_atfork([] { lasting<Channels>().mutex.lock(); }, unlock, unlock);
  }
  const std::lock_guard lock(all.mutex);
  std::shared_ptr<Pool>& known = all.queues[queue].pool;
  if (!known) known = pool;
  return known;
}

bool from_one_place(const Launched& a, const Launched& b) {
  return a.stack == b.stack && a.allocations == b.allocations;
}

// Gives a list of one.
std::list<Channel> take_channel(const std::shared_ptr<Pool>& pool, Launched launched,
                                bool has_wait_list) {
  Channels& all = lasting<Channels>();
  std::list<Channel> taken;
  const std::lock_guard lock(all.mutex);
  const auto suits = [&](const Channel& each) {
    return each.pool == pool && each.launched.kernel == launched.kernel &&
           each.events.size() < launches_per_channel &&
           (pool->in_use >= channels_with_places || from_one_place(each.launched, launched));
  };
  // One that waits for an event could hold back the reports of those before it for ever.
  const auto shared = pool->in_use < (has_wait_list ? channels_with_places : channels_per_queue)
                          ? all.running.rend()
                          : std::find_if(all.running.rbegin(), all.running.rend(), suits);
  if (shared != all.running.rend()) {
    taken.splice(taken.end(), all.running, std::prev(shared.base()));
    Launched& earlier = taken.front().launched;
    earlier.last_number = launched.last_number;
    if (!from_one_place(earlier, launched)) {
      earlier.stack = 0;
      earlier.allocations.clear();
    }
    return taken;
  }
  Channel& channel = taken.emplace_back();
  channel.pool = pool;
  channel.launched = std::move(launched);
  ++pool->in_use;
  if (!pool->idle.empty()) {
    channel.block = std::move(pool->idle.back());
    pool->idle.pop_back();
  }
  return taken;
}

bool is_complete(const Owned<cl_event>& event) {
  return ask<cl_int>(cl.clGetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS) <=
         CL_COMPLETE;
}

// Moves the channels whose launches have ended. Mesa may mark an event complete, or return from a
// wait, a moment before it marks those that came earlier. So what must have ended is waited for.
void take_ended(std::list<Channel>& unended, std::list<Channel>& ended, const Drain& drained,
                const Pool* drained_pool) {
  std::vector<const Pool*> caught_up;
  int patience = 1000;
  for (auto after = unended.end(); after != unended.begin();) {
    const auto channel = std::prev(after);
    const Pool* pool = channel->pool.get();
    const auto& events = channel->events;
    bool is_due = std::count(caught_up.begin(), caught_up.end(), pool) != 0;
    if (!is_due && pool->in_order && !events.empty() && is_complete(events.back())) {
      caught_up.push_back(pool);
      is_due = true;
    }
    is_due |= pool == drained_pool && channel->latest <= drained.launches &&
              (drained.in_any_order || pool->in_order);
    const auto has_ended = [&] { return std::all_of(events.rbegin(), events.rend(), is_complete); };
    bool is_over = has_ended();
    for (; is_due && !is_over && patience != 0; --patience) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      is_over = has_ended();
    }
    if (is_over) {
      ended.splice(ended.begin(), unended, channel);
    } else {
      --after;
    }
  }
}

void read(Channel& channel) {
  if (channel.events.empty()) return;
  if (const auto bytes = channel.pool->memory.read_if_failed(*channel.block)) {
    channel.block.reset();
    report_faults(*bytes, channel.launched);
  }
  layers::count_unread(-static_cast<std::int64_t>(channel.events.size()));
}

void collect(Channels& all, const Drain& drained) {
  std::list<Channel> unended;
  std::list<Channel> ended;
  const Pool* empty = nullptr;
  {
    const std::lock_guard lock(all.mutex);
    unended.swap(all.running);
    const auto queue = all.queues.find(drained.queue);
    if (queue != all.queues.end()) empty = queue->second.pool.get();
  }
  take_ended(unended, ended, drained, empty);
  {
    const std::lock_guard lock(all.mutex);
    all.running.splice(all.running.begin(), unended);
  }
  for (Channel& channel : ended) read(channel);
  const std::lock_guard lock(all.mutex);
  for (Channel& channel : ended) {
    --channel.pool->in_use;
    auto& idle = channel.pool->idle;
    if (channel.block && idle.size() < channels_per_queue) idle.push_back(std::move(channel.block));
  }
}

// Releasing a launch's objects can run a callback of the user's, which may wait.
void collect_guarded(Channels& all, const Drain& drained) noexcept {
  in_callback = true;
  layers::if_heap_allows([&] { collect(all, drained); });
  in_callback = false;
}

}  // namespace

void with_channel(cl_command_queue queue, Launched launched, bool has_wait_list,
                  const std::function<Owned<cl_event>(const ChannelMemory::Block&)>& launch) {
  Channels& all = lasting<Channels>();
  const std::shared_ptr<Pool> pool = pool_of(queue, launched.program->context());
  if (!pool) return;
  if (pool->in_use == channels_per_queue && !in_callback) {
    if (const std::unique_lock lock(all.collecting, std::try_to_lock); lock)
      collect_guarded(all, {});
  }
  std::list<Channel> taken = take_channel(pool, std::move(launched), has_wait_list);
  Channel& channel = taken.front();
  if (!channel.block) channel.block = pool->memory.make();
  // Room is made first: once the kernel is queued, nothing may fail.
  Owned<cl_event>& event = channel.events.emplace_back();
  layers::count_unread(1);
  if (channel.block) event = launch(*channel.block);
  if (!event) {
    channel.events.pop_back();
    layers::count_unread(-1);
  }
  channel.latest = ++all.launches;
  {
    const std::lock_guard lock(all.mutex);
    all.running.splice(all.running.end(), taken);
  }
  poller().wake();
}

std::uint64_t Drain::launches_so_far() noexcept { return lasting<Channels>().launches; }

void collect_faults(const Drain& drained) noexcept {
  Channels& all = lasting<Channels>();
  // The child of a fork has none of the driver's threads.
  if (in_callback || all.user == 0 || all.user != getpid()) return;
  const std::lock_guard lock(all.collecting);
  collect_guarded(all, drained);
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
