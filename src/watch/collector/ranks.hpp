#pragma once

#include <poll.h>
#include <plainfault/record/record.hpp>

#include <map>
#include <memory>

#include "watch/collector/exit_watch.hpp"
#include "watch/journal/rank.hpp"

namespace plainfault::watch {

/// Which rank each process of a run belongs to, and when and how each rank ended.
class Ranks {
 public:
  /// The program has the rank that this process has, if any.
  Ranks(const std::string& host, double started);

  /// A new process, which is waiting to be let in and so cannot have ended yet.
  void admit(pid_t pid);

  /// Its first event. Gives a number that only the processes of one rank share.
  std::size_t introduce(pid_t pid, const std::string& name, const journal::Rank& rank, double time);

  /// Notes the ranks that have ended, and gives whether there were any.
  bool note_endings();

  /// Adds one for each rank that runs, which becomes readable when it ends.
  void add_sources(std::vector<pollfd>& sources) const;

  /// `status` is empty if plainfault was killed, and the program with it.
  void program_ended(std::optional<int> status, std::optional<double> stopped);

  [[nodiscard]] bool any_running() const { return !running_.empty(); }

  /// Whether the program is one of several ranks, or has started one.
  [[nodiscard]] bool is_job() const;

  /// Call it last, since it lists only the processes that `record` names.
  void add_to(Record& record) const;

 private:
  RecordedRun run_;
  std::map<pid_t, std::unique_ptr<ExitWatch>> admitted_;
  /// The first process of each rank that runs, by the rank's index in `run_`.
  std::map<std::size_t, std::unique_ptr<ExitWatch>> running_;
};

}  // namespace plainfault::watch
