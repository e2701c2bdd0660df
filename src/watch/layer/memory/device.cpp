#include "watch/layer/memory/device.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>

#include "memory/limit_fields.hpp"

namespace plainfault::layers {
namespace {

using journal::Sequel;

// The journal's lock guards these.
std::uint64_t attempts = 0;
std::uint32_t attempts_generation = 0;
std::uint64_t allocations = 0;

/// A pool would hide a chosen failure by trying again. So its thread's tries fail until it gives
/// up.
thread_local std::uint64_t injected_into_pool = 0;

bool pretending() {
  const MemoryLimits none;
  return pretence().fail_allocation != 0 ||
         std::memcmp(&pretence().limits, &none, sizeof none) != 0;
}

/// Under limits, allocations take turns, so that threads cannot pass a limit together.
std::recursive_mutex& turns() {
  static std::recursive_mutex* const mutex = [] {
    // The thread that held it does not exist in a forked child.
    pthread_atfork(nullptr, nullptr, [] { new (&turns()) std::recursive_mutex; });
    return new std::recursive_mutex;
  }();
  return *mutex;
}

std::optional<Obstacle> refusal_of(const journal::Wanted& wanted, const Amount& held,
                                   const MemoryLimits& real) {
  // Drivers have codes of their own for an image that is too large for them.
  if (wanted.extents.kind != TextureKind::none &&
      diagnose(wanted.request(), real).verdict == Verdict::dimension_limit) {
    return std::nullopt;
  }
  MemoryUse use;
  use.bytes = held.bytes;
  use.count = held.count;
  switch (diagnose(wanted.request(), shown_limits(), use).verdict) {
    case Verdict::unknown:
    case Verdict::bad_size:  // No device takes it, so the program can have the real error.
      return std::nullopt;
    case Verdict::dimension_limit:
      return Obstacle::past_dimension;
    case Verdict::never_fits:
    case Verdict::allocation_limit:
      return Obstacle::too_large;
    case Verdict::count_limit:
      return Obstacle::too_many;
    default:
      return Obstacle::no_room;
  }
}

/// Holds the program until a new failure is explained. Repeats are not printed, and need not wait.
void await_explanation(StackId stack, std::uint64_t bytes) {
  static std::array<std::atomic<std::size_t>, 256> seen;
  const std::size_t hash = stack + bytes;
  if (seen[hash % seen.size()].exchange(hash) != hash) flush_journal();
}

}  // namespace

MemoryLimits shown_limits() noexcept {
  MemoryLimits limits = pretence().limits;
  MemoryLimits whole;
  whole.total_bytes = std::exchange(limits.budget_bytes, 0);
  limits = memory::tighter(limits, whole);
  whole.max_allocation_bytes = limits.total_bytes;
  return memory::tighter(limits, whole);
}

Device::Device(DeviceProfile profile, bool capped, bool nameable) {
  static std::atomic<std::uint64_t> devices{0};
  found_ = {devices++, std::move(profile), capped, nameable};
}

std::uint64_t Device::index(Journal& journal) {
  if (std::exchange(generation_, generation()) != generation()) {
    held_ = {};
    journal.write(found_);
  }
  return found_.device;
}

std::uint64_t Device::held_bytes() {
  const Journal journal;
  return generation_ == generation() ? held_.bytes : 0;
}

bool Device::short_of(std::uint64_t bytes) {
  if (!pretending()) return false;
  const std::uint64_t total = shown_limits().total_bytes;
  return total != 0 && bytes <= total && held_bytes() > total - bytes;
}

void Device::write_failure(Journal& journal, journal::Failed& failure, const DriverCode& driver) {
  failure.device = index(journal);
  failure.thread = thread_number();
  if_heap_allows([&] { failure.status = owned(driver); });
  journal.write(failure);
}

void Device::failed(journal::Wanted wanted, const DriverCode& driver,
                    std::optional<std::uint64_t> device_free, Sequel sequel) noexcept {
  journal::Failed failure{0, std::move(wanted), {}, 0, device_free, sequel};
  if (sequel != Sequel::pool_decides) failure.injected = std::exchange(injected_into_pool, 0);
  if (failure.wanted.stack == 0) failure.wanted.stack = capture_stack();
  {
    Journal journal;
    write_failure(journal, failure, driver);
  }
  if (sequel == Sequel::none) await_explanation(failure.wanted.stack, failure.wanted.bytes);
}

void Device::first_used(journal::FirstUsed work) noexcept {
  write(std::move(work));
  work_in_flight_ = true;
}

void Device::work_failed(journal::FirstUsed work, const DriverCode& driver) noexcept {
  journal::WorkFailed failure{std::move(work), {}, capture_stack()};
  if_heap_allows([&] { failure.status = owned(driver); });
  {
    Journal journal;
    failure.work.device = index(journal);
    journal.write(failure);
  }
  await_explanation(failure.stack, 0);
}

void Device::work_done() noexcept {
  if (work_in_flight_.exchange(false)) write(journal::WorkDone{});
}

void Device::named(const Allocation& allocation, std::string_view label) noexcept {
  if_heap_allows([&] {
    journal::Named event{id_of(allocation), std::string(label.substr(0, 255))};
    Journal journal;
    if (allocation.generation == generation()) journal.write(event);
  });
}

void Device::released(const Allocation& allocation) noexcept {
  Journal journal;
  if (allocation.generation != generation()) return;
  journal.write(journal::Released{id_of(allocation)});
}

void Device::freed(const Allocation& allocation, StackId stack) noexcept {
  Journal journal;
  if (allocation.generation != generation()) return;
  Device& device = *allocation.device;
  device.held_ = {device.held_.bytes - allocation.bytes, device.held_.count - 1};
  journal.write(journal::Freed{id_of(allocation), allocation.address, stack});
}

Admission::Admission(Device& device, journal::Wanted wanted, const char* call,
                     DriverCode (*code_for)(Obstacle), Sequel sequel) noexcept
    : device_(device), sequel_(sequel) {
  event_.wanted = std::move(wanted);
  event_.wanted.stack = capture_stack();
  if (!pretending()) return;
  turn_ = std::unique_lock(turns());
  const std::uint64_t bytes = event_.wanted.bytes;
  {
    Journal journal;
    device.index(journal);
    if (std::exchange(attempts_generation, generation()) != generation()) {
      attempts = 0;
    }
    const bool is_pool = sequel == Sequel::pool_decides;
    const bool injected =
        ++attempts == pretence().fail_allocation || (is_pool && injected_into_pool != 0);
    if (injected && is_pool) injected_into_pool = pretence().fail_allocation;
    std::optional<Obstacle> reason;
    if (device.found_.capped != 0)
      reason = refusal_of(event_.wanted, device.held_, device.real_limits());
    if (injected) reason = Obstacle::no_room;
    if (!reason) return;
    refusal = code_for(*reason);
    refusal->call = call;
    // The next turn of a loop would look like a second try, and hide what the user asked to see.
    if (injected && sequel == Sequel::perhaps_retried) sequel = Sequel::none;
    journal::Failed failure{
        0, std::move(event_.wanted), {}, injected ? pretence().fail_allocation : 0, {}, sequel};
    device.write_failure(journal, failure, *refusal);
  }
  turn_.unlock();
  if (sequel == Sequel::none) await_explanation(stack(), bytes);
}

Allocation Admission::succeeded(std::uint64_t bytes, std::uint64_t address) noexcept {
  event_.address = address;
  event_.is_pool = sequel_ == Sequel::pool_decides ? 1 : 0;
  event_.thread = thread_number();
  if (bytes != 0) event_.wanted.bytes = bytes;
  Journal journal;
  const std::uint64_t steps = Device::steps_.load(std::memory_order_relaxed);
  event_.new_step = std::exchange(device_.steps_seen_, steps) != steps ? 1 : 0;
  event_.id = {++allocations, device_.index(journal)};
  device_.held_ = {device_.held_.bytes + event_.wanted.bytes, device_.held_.count + 1};
  journal.write(event_);
  return {&device_, event_.id.number, event_.wanted.bytes, generation(), address};
}

void Admission::failed(const DriverCode& driver,
                       std::optional<std::uint64_t> device_free) noexcept {
  device_.failed(std::move(event_.wanted), driver, device_free, sequel_);
}

}  // namespace plainfault::layers
