// Tells the jobs in one folder apart. Slurm and Open MPI number theirs. Others may share a name,
// and then a rank's later run replaces its earlier one, which needs no two clocks to agree.
#include "record/job/latest.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

namespace plainfault::record {
namespace {

struct Run {
  [[nodiscard]] auto job() const { return std::tie(place->launcher, place->job); }
  [[nodiscard]] bool overlaps(const Run& other) const {
    return start <= other.end && other.start <= end;
  }

  const RecordedRun* recorded;
  const RecordedProcess* place;  ///< Its last rank, or else its program.
  double start;
  double end;
  bool is_replaced = false;
  std::size_t forerunners = 0;  ///< The earlier runs of one of its ranks.
};

Run run_of(const RecordedRun& run) {
  return {&run, run.ranks.empty() ? &run.program : &run.ranks.back(), run.program.started,
          run.program.ended.value_or(run.saved)};
}

/// A launcher that failed before it started any rank stands for the job that was running then.
const Run& latest_of(const std::vector<Run>& runs) {
  const auto began_sooner = [](const Run& a, const Run& b) { return a.start < b.start; };
  const Run& last = *std::max_element(runs.begin(), runs.end(), began_sooner);
  const Run* latest = nullptr;
  for (const Run& run : runs) {
    if (run.recorded->ranks.empty() || !run.overlaps(last)) continue;
    if (latest == nullptr || began_sooner(*latest, run)) latest = &run;
  }
  return latest != nullptr ? *latest : last;
}

void mark_replaced(std::vector<Run>& runs, const Run& latest) {
  // A run with no rank has the place of its host.
  std::map<std::pair<std::uint32_t, std::string_view>, std::vector<Run*>> by_place;
  for (Run& run : runs) {
    if (run.job() != latest.job()) continue;
    const auto add = [&](const RecordedProcess& process) {
      auto& holders =
          by_place[{process.rank.value_or(0),
                    process.rank ? std::string_view() : std::string_view(process.host)}];
      if (holders.empty() || holders.back() != &run) holders.push_back(&run);
    };
    if (run.recorded->ranks.empty()) add(run.recorded->program);
    for (const RecordedProcess& rank : run.recorded->ranks) add(rank);
  }
  for (auto& [place, holders] : by_place) {
    std::stable_sort(holders.begin(), holders.end(), [](const Run* a, const Run* b) {
      return std::pair(a->start, a->end) < std::pair(b->start, b->end);
    });
    std::size_t forerunners = 0;
    bool is_past = false;
    for (std::size_t later = holders.size() - 1; later > 0; --later) {
      Run& run = *holders[later - 1];
      const Run& next = *holders[later];
      // Two that overlap are one elastic job that numbered its ranks afresh, unless one is a copy.
      const bool goes_on = next.recorded->program.restarts > run.recorded->program.restarts ||
                           (run.end > next.start && run.start != next.start);
      is_past |= !goes_on;
      run.is_replaced |= is_past;
      if (is_past && run.place->world_size == latest.place->world_size) ++forerunners;
    }
    for (Run* run : holders) run->forerunners = std::max(run->forerunners, forerunners);
  }
}

}  // namespace

std::vector<bool> in_latest_job(const std::vector<const RecordedRun*>& recorded) {
  std::vector<Run> runs;
  runs.reserve(recorded.size());
  for (const RecordedRun* run : recorded) runs.push_back(run_of(*run));
  std::vector<bool> kept(runs.size(), true);
  if (std::none_of(runs.begin(), runs.end(), [](const Run& run) { return run.place->rank; })) {
    return kept;
  }
  const Run& latest = latest_of(runs);
  mark_replaced(runs, latest);

  const auto is_candidate = [&](const Run& run) {
    return run.job() == latest.job() && !run.is_replaced;
  };
  const auto is_same_size = [&](const Run& run) {
    return run.place->world_size == latest.place->world_size;
  };
  double began = std::numeric_limits<double>::max();
  for (const Run& run : runs) {
    if (is_candidate(run) && is_same_size(run) && run.forerunners >= latest.forerunners) {
      began = std::min(began, run.start);
    }
  }
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const Run& run = runs[index];
    if (is_candidate(run)) {
      // A rank that left no record this time still has its last one, and has run less often.
      const bool ran_as_often = is_same_size(run) && run.forerunners >= latest.forerunners;
      kept[index] = ran_as_often || run.end >= began;
    } else {
      kept[index] =
          run.recorded->ranks.empty() && !latest.recorded->ranks.empty() && run.overlaps(latest);
    }
  }
  return kept;
}

}  // namespace plainfault::record
