#include "watch/layer/journal.hpp"

#include <pthread.h>

#include <cerrno>
#include <cstdlib>

namespace plainfault::layers {
namespace {

struct State {
  std::mutex mutex;
  Connection connection;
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

std::uint64_t journal_position() noexcept { return state().connection.events(); }

std::uint32_t generation() noexcept { return state().generation; }

std::uint64_t thread_number() noexcept {
  static std::atomic<std::uint64_t> threads{0};
  thread_local const std::uint64_t number = ++threads;
  return number;
}

bool watched() noexcept {
  const Journal journal;
  return state().connection.is_open();
}

const journal::Pretence& pretence() noexcept { return state().connection.pretence(); }

const journal::Checking& checking() noexcept { return state().connection.checking(); }

const journal::Following& following() noexcept { return state().connection.following(); }

void count_unread(std::int64_t more) noexcept { state().connection.count_unread(more); }

void flush_journal() noexcept { state().connection.flush(); }

}  // namespace plainfault::layers
