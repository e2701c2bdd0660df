#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <mutex>

namespace plainfault::layers {

/// Calls a function once a period, on a thread that exists only while there is work. It
/// does nothing in the child of a fork. Never destroy one.
class Poller {
 public:
  /// `poll` gives whether there is more to wait for.
  Poller(bool (*poll)() noexcept, std::chrono::milliseconds period)
      : poll_(poll), period_(period) {}

  /// Call this once there is something to wait for.
  void wake() noexcept;

  /// Ends the thread's calls for good, and polls for a moment on the caller's thread.
  void finish() noexcept;

 private:
  void run() noexcept;

  bool (*poll_)() noexcept;
  std::chrono::milliseconds period_;
  pid_t owner_ = getpid();
  std::atomic<bool> woken_{false};
  std::atomic<bool> has_thread_{false};
  std::recursive_timed_mutex polling_;  ///< Guards `finished_`, and is held through a call.
  bool finished_ = false;
};

}  // namespace plainfault::layers
