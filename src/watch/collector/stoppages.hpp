#pragma once

#include <map>

#include "watch/collector/stoppage.hpp"

namespace plainfault::watch {

/// One process's lost devices and long waits.
class Stoppages {
 public:
  void take(journal::Unfinished work);

  /// Gives the fault if it is to be printed. One like an earlier one is only counted, unless that
  /// was a wait that ended, whose place it then takes.
  const RecordedFault* take(const journal::Stopped& event, const Witness& witness, double time);

  /// Gives the fault that was printed for that wait, if any was.
  const RecordedFault* take(const journal::WaitEnded& event, double time);

  [[nodiscard]] const std::vector<RecordedFault>& faults() const { return faults_; }

 private:
  std::vector<journal::Unfinished> unfinished_;
  std::vector<RecordedFault> faults_;
  /// For each of those, what it has in common with its repeats, and its first work's number.
  std::vector<std::pair<std::string, std::uint64_t>> keys_;
  std::map<std::uint64_t, std::size_t> waits_;
};

}  // namespace plainfault::watch
