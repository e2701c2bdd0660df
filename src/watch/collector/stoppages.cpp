#include "watch/collector/stoppages.hpp"

#include <algorithm>
#include <utility>

namespace plainfault::watch {
namespace {

/// Past this, a wait that has ended makes way. Lost devices have as much room again.
constexpr std::size_t most_faults = 20;

bool has_ended(const RecordedFault& fault) { return fault.stoppage && fault.stoppage->ended_after; }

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
  std::size_t index = known - keys_.begin();
  if (known != keys_.end() && !has_ended(faults_[index])) {
    // Several threads can wait for the very same work.
    if (std::exchange(known->second, number) != number) ++faults_[index].count;
    return nullptr;
  }
  RecordedFault fault = describe(event, work, witness);
  fault.time = time;
  if (known != keys_.end()) {
    fault.count += faults_[index].count;
  } else if (index >= most_faults) {
    index = std::find_if(faults_.begin(), faults_.end(), has_ended) - faults_.begin();
    const bool is_wait = event.cause == journal::Stopped::Cause::wait;
    if (index == faults_.size() && index >= (is_wait ? most_faults : 2 * most_faults))
      return nullptr;
  }
  faults_.resize(std::max(faults_.size(), index + 1));
  keys_.resize(faults_.size());
  keys_[index] = {key, number};
  if (event.wait != 0) waits_[event.wait] = index;
  return &(faults_[index] = std::move(fault));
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
