// Signals in a record have Linux's numbers, wherever it is read.
#pragma once

#include <cstdint>
#include <iterator>

namespace plainfault::record {

inline constexpr std::uint32_t kill_signal = 9;

/// Whether it is SIGHUP, SIGINT or SIGTERM, by which launchers and people end a job.
[[nodiscard]] constexpr bool asks_to_end(std::uint32_t signal) {
  return signal == 1 || signal == 2 || signal == 15;
}

/// Such as "SIGSEGV". It is empty for the rarer ones.
[[nodiscard]] constexpr const char* signal_name(std::uint32_t signal) {
  constexpr const char* names[] = {"",        "SIGHUP",  "SIGINT",  "SIGQUIT", "SIGILL",  "SIGTRAP",
                                   "SIGABRT", "SIGBUS",  "SIGFPE",  "SIGKILL", "SIGUSR1", "SIGSEGV",
                                   "SIGUSR2", "SIGPIPE", "SIGALRM", "SIGTERM"};
  return signal < std::size(names) ? names[signal] : "";
}

}  // namespace plainfault::record
