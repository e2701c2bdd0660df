#include "allocators.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "record/torch_reports.hpp"

#if __has_include(<pthread.h>)
#include <pthread.h>
#endif

namespace plainfault::python {
namespace {

using record::rebind;
using record::TorchDevice;

struct Open {
  SpinLock mutex;
  std::vector<Watch*> watches;
};

Open& state = *new Open;  // Tensors are still freed after static objects have been destroyed.
std::atomic<bool> any_open{false};
std::atomic<bool> any_cpu_limit{false};
std::atomic<int> all_unwatched{0};  // It is quicker to read than the thread's own.
thread_local int unwatched = 0;

void publish() {
  const auto limits_cpu = [](Watch* each) { return each->limits("cpu"); };
  any_cpu_limit = std::any_of(state.watches.begin(), state.watches.end(), limits_cpu);
  any_open = !state.watches.empty();
}

/// Visits the watches with the best claim to the calling thread. It needs the lock.
template <class Visit>
void for_each_owner(std::string_view device, Visit visit) noexcept try {
  if (state.watches.size() == 1) return visit(*state.watches[0]);
  int best = 0;
  bool any_unlimited = false;
  for (const Watch* each : state.watches) {
    if (each->whole_program) continue;
    best = std::max(best, each->claim());
    any_unlimited |= !each->limits(device);
  }
  // A thread that nobody claims may be working for a block with no limit.
  const bool exempt = best == 0 && any_unlimited && device == "cpu";
  for (Watch* each : state.watches) {
    if (each->whole_program || (each->claim() == best && !(exempt && each->limits(device)))) {
      visit(*each);
    }
  }
} catch (const std::bad_alloc&) {
  return;  // The program's own allocation matters more than its count.
}

void note_allocation(std::string_view device, const void* address, std::uint64_t bytes) {
  for_each_owner(device, [&](Watch& watch) {
    const std::uint32_t site = watch.site_here(device);
    watch.device(device).allocated(
        {reinterpret_cast<std::uintptr_t>(address), bytes, site, watch.step});
  });
}

void note_free(std::string_view device, const void* address) {
  const auto lock = lock_watches();
  for (Watch* each : state.watches) each->freed(device, reinterpret_cast<std::uintptr_t>(address));
}

void note_failure(const Watch::Moment& moment) {
  const auto lock = lock_watches();
  for_each_owner(moment.device, [&](Watch& watch) { watch.failed(moment); });
}

// ---- The CPU's allocator, which can refuse.

void* (*next_alloc_cpu)(std::size_t) = nullptr;
void (*next_free_cpu)(void*) = nullptr;

void admit(std::size_t bytes) {
  bool refused = false;
  for_each_owner("cpu", [&](Watch& watch) {
    if (!watch.limits("cpu") || watch.device("cpu").has_room(bytes)) return;
    refused = true;
    watch.failed({"cpu", bytes, /*refused=*/true});
  });
  if (refused) throw std::runtime_error(refusal_text + std::to_string(bytes) + " bytes");
}

void* alloc_cpu(std::size_t bytes) {
  if (!watching() || bytes == 0) return next_alloc_cpu(bytes);
  std::unique_lock<SpinLock> lock;
  if (any_cpu_limit.load(std::memory_order_relaxed)) {
    lock = lock_watches();  // It is held throughout, so that threads cannot pass a limit together.
    admit(bytes);
  }
  void* address = nullptr;
  try {
    address = next_alloc_cpu(bytes);
  } catch (const std::exception&) {
    lock = {};
    note_failure({"cpu", bytes});
    throw;
  }
  if (!lock) lock = lock_watches();
  note_allocation("cpu", address, bytes);
  return address;
}

void free_cpu(void* address) {
  if (any_open.load(std::memory_order_relaxed) && address != nullptr) note_free("cpu", address);
  next_free_cpu(address);
}

// ---- CUDA's caching allocator, and ROCm's.

record::TorchReports next_reports;

std::string name_of(TorchDevice device) { return "cuda:" + std::to_string(device.index); }

void report_use(void* address, std::int64_t change, std::size_t allocated, std::size_t reserved,
                TorchDevice device) {
  if (change < 0 && any_open.load(std::memory_order_relaxed)) note_free(name_of(device), address);
  if (change > 0 && watching()) {
    const auto lock = lock_watches();
    note_allocation(name_of(device), address, static_cast<std::uint64_t>(change));
  }
  next_reports.use(address, change, allocated, reserved, device);
}

void report_failure(std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                    TorchDevice device) {
  if (watching()) {
    note_failure({name_of(device), static_cast<std::uint64_t>(bytes), false, allocated, reserved});
  }
  next_reports.failure(bytes, allocated, reserved, device);
}

}  // namespace

std::unique_lock<SpinLock> lock_watches() { return std::unique_lock(state.mutex); }

void open_watch(Watch& watch) {
  const auto lock = lock_watches();
  state.watches.push_back(&watch);
  publish();
}

void close_watch(Watch& watch) {
  const auto lock = lock_watches();
  auto& watches = state.watches;
  watches.erase(std::remove(watches.begin(), watches.end(), &watch), watches.end());
  publish();
}

Unwatched::Unwatched() noexcept {
  ++unwatched;
  ++all_unwatched;
}

Unwatched::~Unwatched() {
  --unwatched;
  --all_unwatched;
}

bool watching() noexcept {
  return any_open.load(std::memory_order_relaxed) &&
         (all_unwatched.load(std::memory_order_relaxed) == 0 || unwatched == 0);
}

std::vector<std::string> hook_allocators() {
#if __has_include(<pthread.h>)
  [[maybe_unused]] static const int once =
      pthread_atfork([] { state.mutex.lock(); }, [] { state.mutex.unlock(); },
                     [] {
                       state.watches.clear();
                       publish();
                       state.mutex.unlock();
                     });
#endif
  std::vector<std::string> kinds;
  if (rebind("libc10.so", "_ZN3c108free_cpuEPv", free_cpu, next_free_cpu) &&
      rebind("libc10.so", "_ZN3c109alloc_cpuEm", alloc_cpu, next_alloc_cpu)) {
    kinds.emplace_back("cpu");
  }
  for (const char* library : {"libc10_cuda.so", "libc10_hip.so"}) {
    if (rebind(library, {report_use, report_failure}, next_reports)) {
      kinds.emplace_back("cuda");
    }
  }
  return kinds;
}

}  // namespace plainfault::python
