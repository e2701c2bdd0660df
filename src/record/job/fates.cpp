// What became of each rank. A consequence is known by what it is and not by when it came, so clocks
// that differ cannot put one before its cause.
#include <algorithm>
#include <map>

#include "record/job/job.hpp"
#include "record/job/signals.hpp"

namespace plainfault::record {
namespace {

/// A C program that cannot allocate exits or crashes by itself, and nothing marks the fault fatal.
constexpr double most_seconds_to_die = 60;

/// torchrun follows its SIGTERM with a SIGKILL 30 s later. One that comes sooner after trouble is
/// more likely the trouble's cause, since the end of a large process is seen late.
constexpr double least_seconds_to_be_killed = 10;

double time_of(const RecordedFault& fault, const Rank& rank) {
  return fault.time.value_or(rank.process->ended.value_or(rank.run->saved));
}

/// Whether it is a child's, and the rank went on. It may also have been waiting for that child.
bool was_outlived(const RecordedFault& fault, const Rank& rank) {
  return fault.process != rank.process->names.front() &&
         time_of(fault, rank) < rank.time - most_seconds_to_die;
}

/// The first that a process of the rank's never got past, before it was told to stop.
const RecordedFault* fatal_fault(const Rank& rank, bool counts_outlived) {
  const RecordedFault* first = nullptr;
  for (const RecordedFault* fault : rank.faults) {
    if (!counts_outlived && was_outlived(*fault, rank)) continue;
    const double time = time_of(*fault, rank);
    const bool is_fatal = fault->fatal.value_or(fault->stoppage && rank.process->ended);
    if (!is_fatal || time > rank.process->stopped.value_or(time)) continue;
    if (first == nullptr || time < time_of(*first, rank)) first = fault;
  }
  return first;
}

const RecordedFault* last_fault_before_end(const Rank& rank) {
  const RecordedFault* last = nullptr;
  for (const RecordedFault* fault : rank.faults) {
    const double time = time_of(*fault, rank);
    if (was_handled(*fault) || time < rank.time - most_seconds_to_die) continue;
    if (last == nullptr || time > time_of(*last, rank)) last = fault;
  }
  return last;
}

Fate fate_after(const RecordedFault& fault) {
  const Role role = role_of(fault);
  if (role == Role::given_nan) return Fate::given_nan;
  if (role == Role::lost_peer) return Fate::lost_peer;
  if (role == Role::timeout) return Fate::timed_out;
  return role == Role::stop ? Fate::stopped : Fate::failed;
}

Fate fate_by_ending(const Rank& rank) {
  const RecordedProcess& process = *rank.process;
  if (!process.ended) return Fate::running;
  const bool crashed =
      process.signal && *process.signal != kill_signal && !asks_to_end(*process.signal);
  if (crashed) return Fate::failed;
  if (process.stopped || asks_to_end(process.signal.value_or(0))) return Fate::stopped;
  if (process.exit_status == 0U) return Fate::finished;
  if (process.exit_status || process.signal) return Fate::failed;
  // A launcher succeeds only if all of its last ranks did.
  return !rank.is_earlier && rank.run->program.exit_status == 0U ? Fate::finished : Fate::unknown;
}

void decide_fate(Rank& rank, bool counts_outlived) {
  rank.fate = fate_by_ending(rank);
  rank.time = rank.process->ended.value_or(rank.run->saved);
  if (rank.fate == Fate::finished) return;
  rank.reason = fatal_fault(rank, counts_outlived);
  if (rank.reason == nullptr && rank.fate == Fate::failed)
    rank.reason = last_fault_before_end(rank);
  if (rank.reason == nullptr) return;
  rank.fate = fate_after(*rank.reason);
  rank.time = time_of(*rank.reason, rank);
}

}  // namespace

void decide_fates(std::vector<Rank>& ranks) {
  std::map<std::string_view, double> trouble_on_host;
  std::map<const RecordedRun*, double> failure_in_run;
  const auto note = [](auto& earliest, const auto& key, double time) {
    double& known = earliest.try_emplace(key, time).first->second;
    known = std::min(known, time);
  };
  for (Rank& rank : ranks) decide_fate(rank, /*counts_outlived=*/false);
  const bool has_cause = std::any_of(ranks.begin(), ranks.end(), [](const Rank& rank) {
    return rank.fate == Fate::failed && rank.reason != nullptr;
  });
  for (Rank& rank : ranks) {
    if (!has_cause) decide_fate(rank, /*counts_outlived=*/true);
    if (rank.fate <= Fate::stopped) note(trouble_on_host, rank.process->host, rank.time);
    if (rank.fate == Fate::failed) note(failure_in_run, rank.run, rank.time);
  }
  // SIGKILL comes from a kernel that is short of memory, and from a launcher that is clearing up.
  for (Rank& rank : ranks) {
    if (rank.fate != Fate::failed || rank.reason != nullptr ||
        rank.process->signal != kill_signal) {
      continue;
    }
    if (rank.time > failure_in_run[rank.run] ||
        rank.time > trouble_on_host[rank.process->host] + least_seconds_to_be_killed) {
      rank.fate = Fate::stopped;
    }
  }
}

bool Job::has_failed() const {
  return std::any_of(ranks.begin(), ranks.end(), [&](const Rank& rank) {
    if (rank.fate == Fate::stopped) return !missing.empty();
    return rank.fate != Fate::finished && rank.fate != Fate::running;
  });
}

const Rank* first_to_fail(const std::vector<Rank>& ranks) {
  const Rank* first = nullptr;
  for (const Rank& rank : ranks) {
    if (rank.fate == Fate::failed && (first == nullptr || rank.time < first->time)) first = &rank;
  }
  return first;
}

}  // namespace plainfault::record
