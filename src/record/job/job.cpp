// Finds a record's ranks, and which attempt each belongs to.
#include "record/job/job.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "record/devices.hpp"

namespace plainfault::record {
namespace {

/// In the order in which they began.
std::vector<Rank> ranks_in(const Record& record) {
  // Under srun and torchrun together, srun's ranks are only the machines.
  const bool has_inner = std::any_of(record.runs.begin(), record.runs.end(),
                                     [](const RecordedRun& run) { return !run.ranks.empty(); });
  std::vector<Rank> ranks;
  for (const RecordedRun& run : record.runs) {
    const auto add = [&](const RecordedProcess& process) {
      if (process.rank) ranks.push_back({&run, &process, *process.rank});
    };
    if (!has_inner) add(run.program);
    for (const RecordedProcess& process : run.ranks) add(process);
  }
  std::stable_sort(ranks.begin(), ranks.end(), [](const Rank& a, const Rank& b) {
    return a.process->started < b.process->started;
  });
  return ranks;
}

void give_out_parts(const Record& record, std::vector<Rank>& ranks) {
  std::unordered_map<std::string_view, Rank*> owners;
  for (Rank& rank : ranks) {
    for (const std::string& name : rank.process->names) owners[name] = &rank;
  }
  for (const RecordedFault& fault : record.faults) {
    if (owners.count(fault.process) != 0) owners[fault.process]->faults.push_back(&fault);
  }
  for (const View& view : views_of(record)) {
    const RecordedLedger& ledger = *view.ledger;
    if (owners.count(ledger.process) != 0) owners[ledger.process]->ledgers.push_back(&ledger);
  }
}

/// A launcher counts only the restarts that its own machine caused, so counts are compared within
/// one run, or within one host where each rank is a run.
void mark_earlier(std::vector<Rank>& ranks, std::uint64_t world_size) {
  std::set<std::uint32_t> seen;
  std::map<std::pair<const RecordedRun*, std::string_view>, std::uint32_t> restarts;
  for (auto rank = ranks.rbegin(); rank != ranks.rend(); ++rank) {
    const RecordedProcess& process = *rank->process;
    const RecordedRun* launcher = rank->run->ranks.empty() ? nullptr : rank->run;
    const std::uint32_t count = process.restarts.value_or(0);
    const std::uint32_t latest =
        restarts.try_emplace({launcher, process.host}, count).first->second;
    rank->is_earlier = count < latest || process.world_size.value_or(world_size) != world_size ||
                       !seen.insert(rank->number).second;
  }
}

std::vector<Span> missing_from(const std::vector<Rank>& ranks, std::uint64_t world_size) {
  std::vector<Span> missing;
  std::uint64_t next = 0;
  const auto reach = [&](std::uint64_t number) {
    const std::uint64_t end = std::min(number, world_size);
    if (next < end) {
      missing.push_back({static_cast<std::uint32_t>(next), static_cast<std::uint32_t>(end - 1)});
    }
    next = number + 1;
  };
  for (const Rank& rank : ranks) reach(rank.number);
  reach(world_size);
  return missing;
}

}  // namespace

std::optional<Job> job_of(const Record& record, bool is_whole) {
  std::vector<Rank> all = ranks_in(record);
  if (all.empty()) return std::nullopt;
  Job job;
  job.record = &record;
  job.is_whole = is_whole || record.runs.size() > 1;
  std::uint64_t numbers = 0;
  for (const Rank& rank : all) numbers = std::max(numbers, std::uint64_t{rank.number} + 1);
  job.world_size = all.back().process->world_size.value_or(numbers);
  const bool is_one_rank = !job.is_whole && record.runs[0].ranks.empty();
  if (job.world_size < 2 || is_one_rank) return std::nullopt;

  give_out_parts(record, all);
  mark_earlier(all, job.world_size);
  for (Rank& rank : all) (rank.is_earlier ? job.earlier : job.ranks).push_back(std::move(rank));
  std::sort(job.ranks.begin(), job.ranks.end(),
            [](const Rank& a, const Rank& b) { return a.number < b.number; });
  decide_fates(job.ranks);
  decide_fates(job.earlier);
  job.missing = missing_from(job.ranks, job.world_size);
  job.first = first_to_fail(job.ranks);
  job.faults = shared_faults(job);
  job.peaks = peaks_of(job.ranks);
  return job;
}

}  // namespace plainfault::record
