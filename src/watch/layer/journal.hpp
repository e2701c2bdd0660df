// How code in the watched program speaks to `plainfault run`. Any thread may call any of it.
#pragma once

#include <pthread.h>

#include <mutex>
#include <new>

#include "watch/layer/connection.hpp"

namespace plainfault::layers {

/// Whether a run is watching this process. The first call introduces the process to it.
bool watched() noexcept;

/// How many events the process has written, which places a moment among them.
[[nodiscard]] std::uint64_t journal_position() noexcept;

/// Changes in the child of a fork, which starts with an empty record of its own.
[[nodiscard]] std::uint32_t generation() noexcept;

/// Counts checked launches as they are queued, and takes them off once their faults are sent. The
/// collector then knows what a process left unread, however it ends.
void count_unread(std::int64_t more) noexcept;

/// Waits until the command has acted on all that was sent, so that what it prints comes before
/// whatever the program prints next.
void flush_journal() noexcept;

/// Runs bookkeeping that needs the heap. When that is exhausted, detail is lost and the program,
/// which may be C, sees no exception.
template <class Work>
void if_heap_allows(Work work) noexcept {
  try {
    work();
  } catch (const std::bad_alloc&) {
    return;
  }
}

[[nodiscard]] inline journal::Status owned(const DriverCode& driver) {
  return {std::string(driver.call), std::string(driver.name), driver.code};
}

/// An object that is never destroyed: a program may call a driver from its own static destructors.
template <class Object>
Object& lasting() {
  static auto* const object = new Object;
  return *object;
}

/// A lasting object, in whose place the child of a fork has a new one.
template <class Object>
Object& per_process() {
  static Object* object = [] {
    pthread_atfork(nullptr, nullptr, [] { object = new Object; });
    return new Object;
  }();
  return *object;
}

/// Unlike the system's numbers for threads, it is never reused.
[[nodiscard]] std::uint64_t thread_number() noexcept;

/// The sole use of the journal, so that a decision and its event keep their order. Never call a
/// driver while holding one: drivers call back with their own locks held.
class Journal {
 public:
  Journal() noexcept;

  template <class Kind>
  void write(Kind&& event) noexcept {
    connection_.write(event);
  }

 private:
  std::lock_guard<std::mutex> lock_;
  Connection& connection_;
};

/// The smaller device that the user asked for. Needs watched().
[[nodiscard]] const journal::Pretence& pretence() noexcept;

/// How the user wants kernels checked. Needs watched().
[[nodiscard]] const journal::Checking& checking() noexcept;

/// How the user wants queued work followed. Needs watched().
[[nodiscard]] const journal::Following& following() noexcept;

}  // namespace plainfault::layers
