#include "watch/layer/journal.hpp"

#include <pthread.h>

#include <cerrno>
#include <cstdlib>

#include "record/backtrace.hpp"
#include "watch/layer/stacks/loaded_code.hpp"

namespace plainfault::layers {
namespace {

struct State {
  std::mutex mutex;
  Connection connection;
  LoadedCode code;
  std::uint32_t generation = 1;
  bool introduced = false;
};

/// Never destroyed, since drivers free memory from their own threads while the process exits.
State& state() {
  static State* const made = [] {
    pthread_atfork([] { state().mutex.lock(); }, [] { state().mutex.unlock(); },
                   [] {
                     State& child = state();
                     child.connection.abandon();
                     child.code.forget();
                     child.introduced = false;
                     ++child.generation;
                     child.mutex.unlock();
                   });
    return new State;
  }();
  return *made;
}

[[gnu::destructor]] void note_exit() { state().connection.note_exit(); }

}  // namespace

Journal::Journal() noexcept : lock_(state().mutex), connection_(state().connection) {
  if (std::exchange(state().introduced, true) || !connection_.open()) return;
  if_heap_allows([&] {
    write(journal::Started{program_invocation_short_name, journal::rank_of_this_process()});
  });
}

void Journal::describe(const Stack& stack) noexcept {
  if_heap_allows([&] { state().code.describe(stack, connection_); });
}

std::uint32_t Journal::generation() const noexcept { return state().generation; }

bool watched() noexcept {
  const Journal journal;
  return state().connection.is_open();
}

const journal::Pretence& pretence() noexcept { return state().connection.pretence(); }

const journal::Checking& checking() noexcept { return state().connection.checking(); }

Stack capture_stack() noexcept {
  static const record::Backtrace backtrace = record::quickest_backtrace();
  void* addresses[Stack::capacity];
  Stack stack;
  stack.size = static_cast<std::uint32_t>(std::max(backtrace(addresses, Stack::capacity), 0));
  for (std::uint32_t index = 0; index < stack.size; ++index) {
    stack.addresses[index] = reinterpret_cast<std::uintptr_t>(addresses[index]);
  }
  return stack;
}

void count_unread(std::int64_t more) noexcept { state().connection.count_unread(more); }

void flush_journal() noexcept { state().connection.flush(); }

}  // namespace plainfault::layers
