#include "watch/collector/stoppages.hpp"

#include <algorithm>
#include <utility>

namespace plainfault::watch {
namespace {

constexpr std::size_t most_faults = 20;

}  // namespace

void Stoppages::take(journal::Unfinished work) {
  if (unfinished_.size() < journal::Unfinished::most) unfinished_.push_back(std::move(work));
}

const RecordedFault* Stoppages::take(const journal::Stopped& event, const Witness& witness,
                                     double time) {
  const std::vector<journal::Unfinished> work = std::exchange(unfinished_, {});
  std::string key = event.what;
  for (const journal::Unfinished& each : work) key += ' ' + each.name + std::to_string(each.stack);
  const std::uint64_t number = work.empty() ? 0 : work[0].number;
  const auto known =
      std::find_if(keys_.begin(), keys_.end(), [&](const auto& each) { return each.first == key; });
  if (known != keys_.end()) {
    // Several threads can wait for the very same work.
    if (std::exchange(known->second, number) != number) ++faults_[known - keys_.begin()].count;
    return nullptr;
  }
  if (faults_.size() == most_faults) return nullptr;
  keys_.emplace_back(key, number);
  if (event.wait != 0) waits_[event.wait] = faults_.size();
  RecordedFault& fault = faults_.emplace_back(describe(event, work, witness));
  fault.time = time;
  return &fault;
}

const RecordedFault* Stoppages::take(const journal::WaitEnded& event, double time) {
  const auto wait = waits_.extract(event.wait);
  if (!wait) return nullptr;
  RecordedFault& fault = faults_[wait.mapped()];
  if (!fault.stoppage) return nullptr;
  fault.stoppage->ended_after = fault.stoppage->seconds + time - fault.time.value_or(time);
  fault.fatal = false;
  word_stoppage(fault);
  return &fault;
}

}  // namespace plainfault::watch
