#pragma once

#include <plainfault/memory/ledger.hpp>

#include <array>
#include <atomic>
#include <chrono>
#include <mutex>

#include "memory/ledger/fault_log.hpp"
#include "memory/ledger/in_callback.hpp"
#include "memory/ledger/listeners.hpp"
#include "memory/ledger/replaying.hpp"
#include "memory/ledger/segments.hpp"
#include "memory/ledger/sites.hpp"
#include "memory/ledger/timeline.hpp"

namespace plainfault::memory {

using Lock = std::unique_lock<std::mutex>;

/// Why the ledger itself turned a request down.
struct Denial {
  Amount held;  ///< At that moment, with the attempts that other threads had in progress.
  std::uint64_t injected = 0;
};

struct RecentFree {
  std::uint64_t handle;
  std::uint64_t bytes;
  const LedgerSite* site;
  std::uint64_t generation;  ///< `site` is valid only in this generation of sites.
};

using OnShortage = std::function<bool(const Request&, std::uint64_t)>;

struct LedgerState {
  LedgerState(DeviceProfile profile, Ledger::Options given);

  double seconds() const;

  /// Needs the lock.
  void update_limits();

  // These take the lock.

  /// Notes an allocation, in place of the attempt in progress if the request's size was `reserved`.
  void add(std::uint64_t handle, std::uint64_t bytes, const Request& request, bool reserved);
  void report_failure(const Request& request, const DriverCode& driver, const Denial* denial,
                      Diagnosis& diagnosis);
  void report(const MemoryFault& fault, std::uint64_t identity, std::string_view message,
              const detail::PackedEvidence& evidence);

  /// Releases the lock, and reports a misuse of `handle`. `site` made the allocation concerned.
  void report_misuse(Lock& lock, MemoryFaultKind kind, std::uint64_t handle, std::uint64_t bytes,
                     const LedgerSite* site);

  const DeviceProfile device;
  const Ledger::Options options;
  const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  std::atomic<const StackTracer*> tracer{nullptr};
  /// Whether an attempt depends on more than `device.limits`, and so must take the lock first.
  std::atomic<bool> capped{false};
  Listeners listeners;

  std::mutex mutex;
  MemoryTotals totals;
  std::uint64_t peaks = 1;  ///< Counts the times that the peak has risen.
  std::uint64_t frees = 0;
  /// How many shortage callbacks are running. Its address is their key for InCallback.
  std::atomic<int> making_room{0};
  LiveTable table;
  Segments segments;
  Sites sites;
  Timeline timeline;
  std::array<RecentFree, 256> recent_frees{};

  MemoryLimits limits;
  MemoryLimits pretended;
  FixedText<120> pretending;
  std::uint64_t budget = 0;
  std::uint64_t fail_nth = 0;
  std::uint64_t fail_countdown = 0;
  Amount in_progress;

  detail::Replaying replaying;
  FaultLog faults;
  std::shared_ptr<const OnShortage> on_shortage;  ///< Shared with the calls that are running.
};

/// Keeps the sites' text valid while it is read with the lock released.
class Pin {
 public:
  /// Needs the lock, which must be released before this is destroyed.
  explicit Pin(LedgerState& state) : state_(state) { state_.sites.pin(); }
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  ~Pin() {
    const Lock lock(state_.mutex);
    state_.sites.unpin();
  }

 private:
  LedgerState& state_;
};

}  // namespace plainfault::memory

struct plainfault::Ledger::State : memory::LedgerState {
  using LedgerState::LedgerState;
};
