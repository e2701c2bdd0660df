// Where PyTorch calls plainfault as it allocates and frees. A hook stays once it is in place, and
// passes straight on while no block is open.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "watch.hpp"

namespace plainfault::python {

/// It is nearly always free, and then takes half the time of a mutex.
class SpinLock {
 public:
  void lock() noexcept {
    for (int tries = 0; taken_.exchange(true, std::memory_order_acquire); ++tries) {
      tries < 64 ? std::this_thread::yield()
                 : std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }
  void unlock() noexcept { taken_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> taken_{false};
};

/// Guards the open watches, and each watch. Whoever holds it must not call Python, which may free a
/// tensor.
std::unique_lock<SpinLock> lock_watches();

/// These take the lock.
void open_watch(Watch& watch);
void close_watch(Watch& watch);

/// While one lives, its thread's allocations and errors are plainfault's own, and are ignored.
class Unwatched {
 public:
  Unwatched() noexcept;
  Unwatched(const Unwatched&) = delete;
  Unwatched& operator=(const Unwatched&) = delete;
  ~Unwatched();
};

/// Whether a block is open, and the calling thread is not doing plainfault's own work.
bool watching() noexcept;

/// How the error for an allocation past a block's limit begins.
inline constexpr const char* refusal_text = "plainfault's memory_limit has no room for ";

/// Gives the kinds of device whose allocators are hooked. Call it once.
std::vector<std::string> hook_allocators();

}  // namespace plainfault::python
