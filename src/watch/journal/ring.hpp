// The memory that a watched process shares with the collector, and how the two meet.
//
// The ring is System V shared memory: it outlives a killed process, holds no descriptor that the
// program could close, and is bound by neither a full disk nor a limit on file sizes.
#pragma once

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>
#include <plainfault/memory/limits.hpp>

#include <atomic>
#include <chrono>
#include <climits>
#include <cstddef>
#include <cstdlib>
#include <cstring>

namespace plainfault::journal {

/// The smaller device that the user asked for.
struct Pretence {
  MemoryLimits limits;
  std::uint64_t fail_allocation = 0;
};

/// How the user wants kernels checked.
struct Checking {
  bool enabled = true;
  bool proofs = true;
  bool fast_math = true;
  bool ptx = false;
  char helpers[PATH_MAX] = "";  ///< The folder of plainfault-rewriter and plainfault-trial.
  char cache[PATH_MAX] = "";    ///< The folder for rewritten programs. Empty if there is none.
};

/// How the user wants queued work followed.
struct Following {
  bool cuda = true;
  std::uint32_t mark_every = 1;      ///< 0 follows no work.
  std::uint64_t hang_after = 60000;  ///< In milliseconds. 0 is never.
};

struct Ring {
  static constexpr std::size_t capacity = std::size_t{1} << 20;

  /// Sleeps until announce_progress(), unless that has come since `progress` was `seen`.
  void await_progress(std::uint32_t seen) {
    const timespec most = {0, 50'000'000};
    syscall(SYS_futex, &progress, FUTEX_WAIT, seen, &most, nullptr, 0);
  }

  void announce_progress() {
    ++progress;
    syscall(SYS_futex, &progress, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
  }

  // The process writes these.
  alignas(64) std::atomic<std::uint64_t> written;  ///< Bytes ever written. Only whole events count.
  std::atomic<std::uint32_t> gave_up;              ///< The collector was stuck, so events are lost.
  std::atomic<std::uint32_t> exited;  ///< It has come as far as its libraries' destructors.
  std::atomic<std::int64_t> unread;   ///< Checked launches whose faults have not been sent.

  // The collector writes these.
  alignas(64) std::atomic<std::uint64_t> handled;
  std::atomic<std::uint32_t> progress;
  std::atomic<std::uint32_t> accepted;   ///< Set once the settings below are.
  std::atomic<std::uint32_t> dismissed;  ///< The ring was damaged, and is read no more.
  Pretence pretence;
  Checking checking;
  Following following;

  alignas(64) char bytes[capacity];
};

/// Holds the name of the collector's socket and then a secret, each of `word_size` letters.
inline constexpr const char* collector_variable = "PLAINFAULT_RUN";
inline constexpr std::size_t word_size = 32;

/// The datagram that offers a ring. Any other only wakes the collector.
struct Hello {
  char secret[word_size];  ///< Anyone on the machine can find the socket.
  int ring;
};

/// In place of a ring: another `plainfault run` has begun inside this one.
inline constexpr int inner_run = -2;

/// An abstract address, which takes nothing from any disk.
inline sockaddr_un socket_address(std::string_view name) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  name.copy(address.sun_path + 1, word_size);
  return address;
}
inline constexpr socklen_t address_size = offsetof(sockaddr_un, sun_path) + 1 + word_size;

/// The collector that the environment names. Gives false if there is none.
inline bool find_collector(sockaddr_un& address, Hello& hello) {
  const char* variable = std::getenv(collector_variable);
  if (variable == nullptr || std::strlen(variable) != 2 * word_size) return false;
  address = socket_address(variable);
  std::memcpy(hello.secret, variable + word_size, word_size);
  return true;
}

/// The clock of events, which all processes share.
inline std::int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace plainfault::journal
