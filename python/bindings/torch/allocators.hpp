// Where PyTorch calls plainfault as it allocates and frees. A hook stays once it is in place, and
// passes straight on while no block is open.
#pragma once

#include <mutex>

#include "watch.hpp"

namespace plainfault::python {

/// Guards the open watches, and each watch. Whoever holds it must not call Python, which may free a
/// tensor.
std::unique_lock<std::mutex> lock_watches();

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
