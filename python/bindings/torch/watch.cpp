#include "watch.hpp"

#include <algorithm>

#include "memory/containers/hash.hpp"

namespace plainfault::python {
namespace {

constexpr std::size_t most_failures = 16;

}  // namespace

Device& Watch::device(std::string_view name) {
  for (Device& each : devices) {
    if (memory::same_text(each.name, name)) return each;
  }
  return devices.emplace_back(std::string(name), limits(name) ? limit_ : 0);
}

bool Watch::limits(std::string_view name) const noexcept {
  return limit_ != 0 && (name == pretending_ || (name != "cpu" && name != "meta"));
}

int Watch::claim() const noexcept {
  if (std::this_thread::get_id() == thread_) return 2;
  return model_call(landmarks) != 0 || landmarks.paths.count(Caller(landmarks).module) != 0 ? 1 : 0;
}

std::uint32_t Watch::site_here(std::string_view name) {
  Caller caller(landmarks);
  // An accelerator's backward pass has a thread of its own, with none of the user's frames.
  caller.backward |= !caller.frame && PythonFrame::readable && name != "cpu";
  const std::uint32_t site = sites.number_of(caller, landmarks);
  // Reading the whole stack would double the cost, and the model's calls begin at very few sites.
  const bool is_new = site >= begins_calls_.size();
  if (is_new) begins_calls_.resize(site + 1);
  // A compiled model's first call begins in the compiler, and so does not show where the rest do.
  if (is_new || begins_calls_[site] || landmarks.compiled_model != nullptr ||
      ++unchecked_ % 64 == 0) {
    if (notice_call()) begins_calls_[site] = true;
  }
  return site;
}

void Watch::freed(std::string_view name, std::uint64_t address) noexcept {
  for (Device& each : devices) {
    if (memory::same_text(each.name, name)) return each.freed(address);
  }
}

void Watch::failed(Moment moment) {
  notice_call();
  moment.in_python = static_cast<bool>(Caller(landmarks).frame);
  moment.held = device(moment.device).held();
  const auto is_stale = [&](const Moment& each) { return each.thread == moment.thread; };
  failures_.erase(std::remove_if(failures_.begin(), failures_.end(), is_stale), failures_.end());
  if (failures_.size() == most_failures) failures_.pop_back();
  failures_.push_front(std::move(moment));
}

std::optional<Watch::Moment> Watch::take_failure() {
  const auto found = std::find_if(failures_.begin(), failures_.end(), [](const Moment& each) {
    return each.thread == std::this_thread::get_id() || !each.in_python;
  });
  if (found == failures_.end()) return std::nullopt;
  Moment moment = std::move(*found);
  failures_.erase(found);
  return moment;
}

bool Watch::notice_call() {
  if (landmarks.model == nullptr) return false;
  const std::uint64_t call = model_call(landmarks);
  if (call <= last_call_) return false;
  last_call_ = call;
  model_called();
  return true;
}

void Watch::model_called() {
  // The several calls of one step, as for gradient accumulation, rise and fall together.
  if (++calls_ > calls_per_step_ && !manual_) end_step(/*by_call=*/true);
}

void Watch::optimizer_stepped() {
  // With no call since the last one, this is a second optimizer of the same step.
  if (manual_ || (calls_ == 0 && calls_per_step_ != 0)) return;
  calls_per_step_ = std::exchange(calls_, 0);
  end_step(/*by_call=*/false);
}

void Watch::step_ended_by_user() {
  manual_ = true;
  end_step(/*by_call=*/false);
}

void Watch::end_step(bool by_call) {
  if (step++ == 0 && by_call) first_step = 1;
  step_began_with_call = by_call;
  for (Device& each : devices) each.end_step();
}

}  // namespace plainfault::python
