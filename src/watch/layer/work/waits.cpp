#include "watch/layer/work/waits.hpp"

#include <algorithm>
#include <list>
#include <thread>

#include "watch/layer/poller.hpp"
#include "watch/layer/thread_end.hpp"

namespace plainfault::layers {

/// One thread's wait. The watchdog reads the rest only while it has set `state` to `being_read`.
struct Waiting::Slot {
  static constexpr std::uint64_t idle = 0;
  static constexpr std::uint64_t being_read = 1;

  std::atomic<std::uint64_t> state{idle};  ///< Otherwise `waits`, as this wait began.
  std::uint64_t waits = being_read;
  Queues* queues = nullptr;
  const char* call = nullptr;
  StackId stack = 0;
  std::uint64_t reported_as = 0;

  // The watchdog's lock guards these.
  bool has_thread = false;
  std::uint64_t seen = idle;
  std::int64_t nanoseconds = 0;
};

namespace {

using namespace std::chrono_literals;
using Slot = Waiting::Slot;

constexpr std::chrono::milliseconds period = 50ms;

bool is_too_long(std::int64_t nanoseconds) {
  return static_cast<std::uint64_t>(nanoseconds) / 1'000'000 >= following().hang_after;
}

/// The time since `last`, which it sets. A process that was stopped has not waited meanwhile.
std::int64_t lap(std::int64_t& last, std::chrono::nanoseconds most) {
  const std::int64_t before = std::exchange(last, journal::now());
  return std::min(last - before, most.count());
}

/// Gives the wait's number.
std::uint64_t report_wait(Queues& queues, const char* call, StackId stack) {
  static std::atomic<std::uint64_t> waits{0};
  const std::uint64_t number = ++waits;
  if_heap_allows([&] {
    journal::Stopped stopped;
    stopped.cause = journal::Stopped::Cause::wait;
    stopped.status.call = call;
    stopped.stack = stack;
    stopped.wait = number;
    stopped.milliseconds = following().hang_after;
    queues.report(std::move(stopped));
  });
  return number;
}

void report_end(std::uint64_t wait) {
  if (wait != 0) Journal().write(journal::WaitEnded{wait});
}

bool look_at_waits() noexcept;

struct Watchdog {
  std::mutex mutex;
  std::list<Slot> slots;
  std::int64_t last_look = journal::now();
  Poller poller{look_at_waits, period};
};

bool look_at_waits() noexcept {
  Watchdog& dog = per_process<Watchdog>();
  const std::lock_guard lock(dog.mutex);
  const std::int64_t passed = lap(dog.last_look, 10 * period);
  bool any = false;
  for (Slot& slot : dog.slots) {
    std::uint64_t state = slot.state;
    slot.nanoseconds = std::exchange(slot.seen, state) == state ? slot.nanoseconds + passed : 0;
    if (state == Slot::idle) continue;
    any = true;
    if (!is_too_long(slot.nanoseconds) ||
        !slot.state.compare_exchange_strong(state, Slot::being_read))
      continue;
    if (slot.reported_as == 0) slot.reported_as = report_wait(*slot.queues, slot.call, slot.stack);
    slot.state = state;
  }
  return any;
}

/// A slot goes back when its thread ends. Destructors that run after that take another.
struct OwnSlot {
  Watchdog* dog = nullptr;
  Slot* slot = nullptr;
};
thread_local OwnSlot own;

void give_slot_back() {
  const OwnSlot was = std::exchange(own, {});
  if (was.dog != &per_process<Watchdog>()) return;
  const std::lock_guard lock(was.dog->mutex);
  was.slot->has_thread = false;
}

void take_slot(Watchdog& dog) {
  at_thread_end<give_slot_back>();
  const std::lock_guard lock(dog.mutex);
  const auto spare = std::find_if(dog.slots.begin(), dog.slots.end(),
                                  [](const Slot& slot) { return !slot.has_thread; });
  own = {&dog, spare != dog.slots.end() ? &*spare : &dog.slots.emplace_back()};
  own.slot->has_thread = true;
}

/// A thread's run of calls that found work unfinished.
struct Polling {
  std::uint64_t queued = 0;
  std::int64_t last = 0;
  std::int64_t nanoseconds = 0;
  std::uint64_t reported_as = 0;
};
thread_local Polling polling;

}  // namespace

void Queues::report(journal::Stopped stopped) noexcept {
  Listing listing;
  if_heap_allows([&] {
    stopped.api = api();
    stopped.has_unlisted = 1;
    list(listing, stopped);
    stopped.has_unlisted = listing.has_unlisted || following().mark_every == 0 ? 1 : 0;
  });
  {
    Journal journal;
    for (journal::Unfinished& work : listing.work) journal.write(work);
    journal.write(stopped);
  }
  flush_journal();
}

void Queues::still_waiting(const char* call, std::uint64_t queued) noexcept {
  if (following().hang_after == 0) return;
  if (polling.last == 0 || polling.queued != queued) {
    done_waiting();
    polling = {queued, journal::now()};
  }
  polling.nanoseconds += lap(polling.last, 10s);
  if (polling.reported_as == 0 && is_too_long(polling.nanoseconds))
    polling.reported_as = report_wait(*this, call, capture_stack());
}

void Queues::done_waiting() noexcept { report_end(std::exchange(polling, {}).reported_as); }

Waiting::Waiting(Queues& queues, const char* call, StackId stack) noexcept {
  if (following().hang_after == 0) return;
  Watchdog& dog = per_process<Watchdog>();
  if (own.dog != &dog) if_heap_allows([&] { take_slot(dog); });
  // A wait inside a callback is part of the wait around it.
  if (own.dog != &dog || own.slot->state.load(std::memory_order_relaxed) != Slot::idle) return;
  slot_ = own.slot;
  slot_->queues = &queues;
  slot_->call = call;
  slot_->stack = stack != 0 ? stack : capture_stack();
  slot_->state.store(++slot_->waits, std::memory_order_release);
  dog.poller.wake();
}

Waiting::~Waiting() {
  if (slot_ == nullptr) return;
  // The watchdog may be reading `queues`, which the program is free to destroy once this returns.
  for (std::uint64_t own_state = slot_->waits;
       !slot_->state.compare_exchange_strong(own_state, Slot::idle); own_state = slot_->waits)
    std::this_thread::sleep_for(1ms);
  report_end(std::exchange(slot_->reported_as, 0));
}

}  // namespace plainfault::layers
