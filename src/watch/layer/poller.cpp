#include "watch/layer/poller.hpp"

#include <pthread.h>

#include <csignal>
#include <thread>

namespace plainfault::layers {

void Poller::wake() noexcept {
  if (woken_ && has_thread_) return;
  woken_ = true;
  if (has_thread_.exchange(true)) return;
  // The program's signals must not land on this thread.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    std::thread([this] { run(); }).detach();
  } catch (const std::exception&) {
    has_thread_ = false;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Poller::run() noexcept {
  constexpr int idle_turns = 200;
  for (int left = idle_turns; left != 0; --left) {
    std::this_thread::sleep_for(period_);
    const std::lock_guard lock(polling_);
    if (finished_) return;
    const bool woken = woken_.exchange(false);
    if (poll_() || woken) left = idle_turns;
  }
  has_thread_ = false;
  if (woken_) wake();
}

void Poller::finish() noexcept {
  if (getpid() != owner_) return;
  const std::unique_lock lock(polling_, std::chrono::seconds(30));
  if (!lock) return;
  finished_ = true;
  // A launch that has just ended may not yet be known to have.
  for (int left = 10; poll_() && left != 0; --left) std::this_thread::sleep_for(period_);
}

}  // namespace plainfault::layers
