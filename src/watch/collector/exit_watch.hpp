#pragma once

#include <sys/types.h>

#include <optional>

namespace plainfault::watch {

/// Learns when and how a process ends that is not this one's child, as a rank is not.
class ExitWatch {
 public:
  /// The process must be alive.
  explicit ExitWatch(pid_t pid);
  ExitWatch(const ExitWatch&) = delete;
  ExitWatch& operator=(const ExitWatch&) = delete;
  ~ExitWatch();

  /// Becomes readable when it ends. It is -1 before Linux 5.3.
  [[nodiscard]] int descriptor() const { return process_; }

  struct End {
    /// As waitpid() gives it. Before Linux 6.15 it is lost once the parent has waited for it.
    std::optional<int> status;
  };

  /// Nothing while it runs.
  [[nodiscard]] std::optional<End> end() const;

 private:
  [[nodiscard]] std::optional<int> kept_status() const;

  int process_;
  int stat_;  ///< Its file in /proc, which cannot come to be another's when its number is reused.
};

}  // namespace plainfault::watch
