// What all APIs share about work that does not end: a lost device, and a wait that goes on.
#pragma once

#include "watch/layer/journal.hpp"
#include "watch/layer/stacks/stack.hpp"

namespace plainfault::layers {

struct Listing {
  static constexpr std::size_t most = journal::Unfinished::most;

  std::vector<journal::Unfinished> work;
  bool has_unlisted = false;
};

/// An API's queued work.
class Queues {
 public:
  [[nodiscard]] virtual const char* api() const = 0;

  /// The work that may be running. Any thread may call it while others are inside the driver.
  virtual void list(Listing& listing, const journal::Stopped& why) = 0;

  /// Tells the user why work has stopped and which it is, before it returns.
  void report(journal::Stopped stopped) noexcept;

  /// For a call that gave up waiting, or only asked. A run of these on one thread is one wait,
  /// unless `queued`, a count of all work, changes.
  void still_waiting(const char* call, std::uint64_t queued) noexcept;
  static void done_waiting() noexcept;

 protected:
  ~Queues() = default;
};

/// While one lives, its thread is in a call that may wait for the work in `queues`.
class Waiting {
 public:
  /// It takes the stack itself if `stack` is 0.
  Waiting(Queues& queues, const char* call, StackId stack = 0) noexcept;
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting();

  struct Slot;

 private:
  Slot* slot_ = nullptr;
};

}  // namespace plainfault::layers
