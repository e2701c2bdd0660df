#include "watch.hpp"

#include <algorithm>

#include "memory/saturate.hpp"

namespace plainfault::python {
namespace {

constexpr std::size_t most_levels = 1 << 16;
constexpr std::size_t most_failures = 16;

// The table has one word for each allocation, which must not be 0.
memory::Live packed(const Watch::Held& held) {
  const std::uint64_t word = std::uint64_t{held.step} << 32 | (held.site + 1);
  return {held.address, held.bytes, static_cast<std::uintptr_t>(word)};
}

Watch::Held unpacked(const memory::Live& live) {
  const std::uint64_t word = live.tagged;
  return {live.handle, live.bytes, static_cast<std::uint32_t>(word) - 1,
          static_cast<std::uint32_t>(word >> 32)};
}

void forget(Watch::Device& device, std::uint64_t address) noexcept {
  memory::Live* live = device.table.find(address);
  if (live == nullptr) return;
  device.ledger.freed(address);
  device.bytes -= live->bytes;
  device.table.erase(*live);
}

}  // namespace

std::vector<Watch::Held> Watch::Device::held() const {
  std::vector<Held> all;
  table.for_each([&](const memory::Live& live) { all.push_back(unpacked(live)); });
  return all;
}

bool Watch::Device::has_room(std::uint64_t more) const {
  return limit == 0 || more <= memory::minus(limit, bytes);
}

Watch::Device& Watch::device(std::string_view name) {
  for (Device& each : devices) {
    if (each.name == name) return each;
  }
  Device& added = devices.emplace_back(std::string(name));
  added.limit = limits(name) ? limit_ : 0;
  added.ledger.set_budget(added.limit);
  return added;
}

bool Watch::limits(std::string_view name) const noexcept {
  return limit_ != 0 && (name == pretending_ || (name != "cpu" && name != "meta"));
}

int Watch::claim() const noexcept {
  if (std::this_thread::get_id() == thread_) return 2;
  const Caller caller(landmarks);
  return caller.model_call != 0 || landmarks.paths.count(caller.module) != 0 ? 1 : 0;
}

void Watch::count(Device& device, const Held& held, Request request) {
  forget(device, held.address);
  memory::Live* slot = device.table.slot_for(held.address);
  if (slot == nullptr) return;
  device.table.fill(*slot, packed(held));
  device.bytes += held.bytes;
  const auto& [label, scope, file, line] = sites[held.site];
  request.label = label;
  request.scope = scope;
  request.where = {file.c_str(), line};
  request.bytes = held.bytes;
  device.ledger.allocated(held.address, request);
}

void Watch::allocated(Device& device, std::uint64_t address, const Request& request) {
  Caller caller(landmarks);
  // An accelerator's backward pass has a thread of its own, with no Python on its stack.
  caller.backward |= PythonFrame::readable && !caller.in_python && device.name != "cpu";
  notice(caller);
  count(device, {address, request.bytes, sites.number_of(caller, landmarks), step}, request);
}

void Watch::freed(std::string_view name, std::uint64_t address) noexcept {
  for (Device& each : devices) {
    if (each.name == name) return forget(each, address);
  }
}

void Watch::adopt(Device& device, std::uint64_t address, Request request, const std::string& label,
                  bool relabel) {
  const memory::Live* known = device.table.find(address);
  Held held = known != nullptr ? unpacked(*known) : Held{address, request.bytes, 0, 0};
  if (known == nullptr || relabel) {
    held.site = sites.number_of({label, "", "", 0});
    held.step = no_step;
  }
  count(device, held, request);
}

void Watch::failed(Moment moment) {
  const Caller caller(landmarks);
  notice(caller);
  moment.in_python = caller.in_python;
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

void Watch::notice(const Caller& caller) {
  if (caller.model_call <= last_call_) return;
  last_call_ = caller.model_call;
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
  for (Device& each : devices) {
    each.ledger.next_step();
    if (each.levels.size() == most_levels) each.levels.pop_front();
    each.levels.push_back(each.bytes);
  }
}

}  // namespace plainfault::python
