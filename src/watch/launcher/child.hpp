#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

namespace plainfault::watch {

/// Stands in for a child process, so that whoever started this one cannot tell them apart.
class Child {
 public:
  /// Blocks every signal, in this process and those forked from it, so that none is missed.
  Child();

  /// Gives 0, or a shell's exit status for a program that cannot start, having said why.
  [[nodiscard]] int start(const std::vector<std::string>& command);

  [[nodiscard]] pid_t pid() const { return pid_; }

  /// Passes signals on until it ends, and gives its status as waitpid() does.
  [[nodiscard]] int wait();

  /// When wait() first met a signal that asks a program to end, such as SIGTERM.
  [[nodiscard]] std::optional<double> asked_to_end() const { return asked_to_end_; }

  /// Ends this process by a signal, as the program ended.
  [[noreturn]] static void die_by(int signal);

 private:
  sigset_t mask_{};
  struct sigaction on_child_ {};
  pid_t pid_ = 0;
  std::optional<double> asked_to_end_;
};

/// Lets go of stdin or stdout, so that the other end of a pipe sees the program close it.
void let_go_of(int descriptor);

/// Closes those past stderr that this process was started with, for the same reason.
void let_go_of_inherited();

/// Moves a new descriptor past stdin, stdout and stderr, which may be closed. Throws if it is -1.
[[nodiscard]] int private_descriptor(int descriptor);

}  // namespace plainfault::watch
