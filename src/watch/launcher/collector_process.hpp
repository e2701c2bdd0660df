#pragma once

#include <sys/types.h>

#include "watch/collector/collector.hpp"

namespace plainfault::watch {

/// The process that keeps the ledgers, prints and saves. It is apart from both the program and the
/// wrapper, in a session of its own, so it finishes the record whichever of them is killed.
class CollectorProcess {
 public:
  /// Forks it, and sets the variable by which layers find it. Signals must be blocked.
  explicit CollectorProcess(const RunOptions& options);
  CollectorProcess(const CollectorProcess&) = delete;
  CollectorProcess& operator=(const CollectorProcess&) = delete;
  ~CollectorProcess();

  void program_started(pid_t program);

  /// Waits for the summary and the record, and gives whether a fault should fail the run.
  [[nodiscard]] bool program_ended(const LastNews& news);

 private:
  pid_t pid_ = 0;
  int news_ = -1;
  bool* failed_ = nullptr;  ///< Shared with it, so that its death loses no verdict.
  bool started_ = false;
};

}  // namespace plainfault::watch
