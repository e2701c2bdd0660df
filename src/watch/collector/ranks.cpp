#include "watch/collector/ranks.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <tuple>

#include "watch/collector/wall_clock.hpp"

namespace plainfault::watch {
namespace {

RecordedProcess process_of(const journal::Rank& rank, const std::string& host, double started) {
  RecordedProcess process;
  process.host = host;
  process.started = started;
  if (!rank.number) return process;
  process.launcher = rank.launcher;
  process.job = rank.job;
  process.rank = rank.number;
  process.world_size = rank.world_size;
  process.restarts = rank.restarts;
  return process;
}

auto place_of(const RecordedProcess& process) {
  return std::tie(process.launcher, process.job, process.rank, process.world_size,
                  process.restarts);
}

void set_ending(RecordedProcess& process, std::optional<int> status, double time) {
  process.ended = time;
  if (status && WIFSIGNALED(*status)) process.signal = WTERMSIG(*status);
  if (status && WIFEXITED(*status)) process.exit_status = WEXITSTATUS(*status);
}

}  // namespace

Ranks::Ranks(const std::string& host, double started) {
  run_.program = process_of(journal::rank_of_this_process(), host, started);
}

void Ranks::admit(pid_t pid) {
  // One that is killed before its first event stays here, and holds descriptors.
  for (auto each = admitted_.begin(); admitted_.size() > 256 && each != admitted_.end();) {
    each = each->second->end() ? admitted_.erase(each) : std::next(each);
  }
  admitted_[pid] = std::make_unique<ExitWatch>(pid);
}

std::size_t Ranks::introduce(pid_t pid, const std::string& name, const journal::Rank& rank,
                             double time) {
  auto watch = admitted_.extract(pid);
  const RecordedProcess given = process_of(rank, run_.program.host, time);
  if (!given.rank || place_of(given) == place_of(run_.program)) {
    run_.program.names.push_back(name);
    return 0;
  }
  std::vector<RecordedProcess>& ranks = run_.ranks;
  const auto last = std::find_if(ranks.rbegin(), ranks.rend(),
                                 [&](const auto& each) { return each.rank == given.rank; });
  const bool is_known = last != ranks.rend() && place_of(*last) == place_of(given);
  const bool is_child = is_known && last->ended.value_or(time) >= time;
  // A rank that is a script runs one program after another. After a failure, it is a restart.
  const bool goes_on = is_child || (is_known && last->exit_status == 0U);
  const std::size_t index =
      goes_on ? static_cast<std::size_t>(ranks.rend() - last) - 1 : ranks.size();
  if (!goes_on) ranks.push_back(given);
  ranks[index].names.push_back(name);
  if (!is_child && watch) {
    ranks[index].ended.reset();
    ranks[index].exit_status.reset();
    running_[index] = std::move(watch.mapped());
  }
  return index + 1;
}

bool Ranks::note_endings() {
  const std::size_t before = running_.size();
  const double now = wall_clock();
  for (auto each = running_.begin(); each != running_.end();) {
    const auto end = each->second->end();
    if (end) set_ending(run_.ranks[each->first], end->status, now);
    each = end ? running_.erase(each) : std::next(each);
  }
  return running_.size() != before;
}

void Ranks::add_sources(std::vector<pollfd>& sources) const {
  for (const auto& [index, watch] : running_) sources.push_back({watch->descriptor(), POLLIN, 0});
}

void Ranks::program_ended(std::optional<int> status, std::optional<double> stopped) {
  note_endings();
  set_ending(run_.program, status.value_or(W_EXITCODE(0, SIGKILL)), wall_clock());
  run_.program.stopped = status ? stopped : run_.program.ended;
  if (!stopped) return;
  // A launcher passes the signal on to the ranks that still run.
  for (RecordedProcess& rank : run_.ranks) {
    if (rank.ended.value_or(*stopped) >= *stopped) rank.stopped = stopped;
  }
}

bool Ranks::is_job() const {
  const auto is_one_of_many = [](const RecordedProcess& each) { return each.world_size > 1U; };
  return is_one_of_many(run_.program) ||
         std::any_of(run_.ranks.begin(), run_.ranks.end(), is_one_of_many);
}

void Ranks::add_to(Record& record) const {
  std::set<std::string_view> named;
  for (const RecordedFault& fault : record.faults) named.insert(fault.process);
  for (const RecordedLedger& ledger : record.ledgers) named.insert(ledger.process);
  const auto keep_named = [&](RecordedProcess& process) {
    const auto is_absent = [&](const std::string& name) { return named.count(name) == 0; };
    process.names.erase(std::remove_if(process.names.begin(), process.names.end(), is_absent),
                        process.names.end());
  };
  RecordedRun& run = record.runs.emplace_back(run_);
  run.saved = wall_clock();
  keep_named(run.program);
  for (RecordedProcess& rank : run.ranks) keep_named(rank);
}

}  // namespace plainfault::watch
