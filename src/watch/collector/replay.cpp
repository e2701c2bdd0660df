#include "watch/collector/replay.hpp"

#include <algorithm>

#include "watch/collector/caller.hpp"

namespace plainfault::watch {
namespace {

Request request_of(const journal::Wanted& wanted) {
  Request request = wanted.request();
  request.stack = {wanted.stack.addresses, wanted.stack.size};
  return request;
}

Work work_of(const journal::FirstUsed& event) {
  using journal::Action;
  if (event.action == Action::wait) return {"queued work"};
  return {event.action == Action::launch ? "launch" : "call", event.name};
}

/// A ledger takes an empty buffer, and so knows no cause. OpenCL and Vulkan do not.
std::string reword_as_empty(std::string_view message) {
  std::string text = "cannot allocate a buffer: its size is 0 bytes";
  if (const auto at = message.find("\n  driver"); at != std::string_view::npos) {
    text += message.substr(at, message.find('\n', at + 1) - at);
  }
  return text += message.substr(std::min(message.find("\n  stack"), message.size()));
}

}  // namespace

Replay::Replay(const journal::DeviceFound& device, const RunOptions& options, Code& code,
               const double& seconds, OnFailure on_failure)
    : code_(code),
      on_failure_(std::move(on_failure)),
      nameable_(device.nameable != 0),
      ledger_(device.profile, {[this] { return device_free_; }, [&seconds] { return seconds; }}) {
  ledger_.trace_stacks(&code);
  ledger_.on_fault([this](const MemoryFault& fault, auto message) { on_fault(fault, message); });
  if (device.capped == 0) return;
  ledger_.set_budget(options.memory_limit);
  ledger_.pretend(options.profile);
}

void Replay::play(const journal::Allocated& event) {
  if (event.new_step != 0) ledger_.next_step();
  const journal::Wanted& wanted = event.wanted;
  ledger_.allocated(event.id.number, request_of(wanted));
  if (nameable_)
    live_[event.id.number] = {wanted.bytes, {wanted.stack.begin(), wanted.stack.end()}};
}

void Replay::play(const journal::Named& event) {
  const auto found = live_.find(event.id.number);
  if (found == live_.end()) return;
  Request request = Request::buffer(event.label, found->second.bytes, {});
  request.stack = found->second.stack;
  ledger_.freed(event.id.number);
  ledger_.allocated(event.id.number, request);
  ++renames_;
}

void Replay::play(const journal::Released& event) { released_.insert(event.id.number); }

void Replay::play(const journal::Freed& event) {
  ledger_.freed(event.id.number);
  live_.erase(event.id.number);
  released_.erase(event.id.number);
}

void Replay::play(const journal::Failed& event) {
  const journal::Wanted& wanted = event.wanted;
  failing_ = {{wanted.stack.begin(), wanted.stack.end()},
              wanted.bytes == 0 && wanted.extents.kind == TextureKind::none && event.injected == 0};
  device_free_ = event.device_free;
  Request request = request_of(wanted);
  // It would be called a buffer, and may be for an image.
  if (request.label.empty() && event.status.call == "vkAllocateMemory")
    request.label = "device memory";
  if (event.injected == 0) {
    ledger_.failed(request, event.status.view());
    return;
  }
  ledger_.fail_allocation(event.injected, event.injected - 1);
  Diagnosis ignored;
  ledger_.try_allocate(
      request, [] { return Attempt::failure({}); }, ignored);
}

void Replay::play(const journal::FirstUsed& event) {
  const std::vector<MemoryHandle> handles(event.numbers.begin(), event.numbers.end());
  first_uses_.add(work_of(event), handles);
}

void Replay::play(const journal::WorkFailed& event) {
  failing_ = {{event.stack.begin(), event.stack.end()}, false};
  device_free_.reset();
  // A ledger asks its tracer for the stack of work.
  code_.current = failing_.stack;
  if (event.work.action == journal::Action::wait) {
    (void)first_uses_.failed(work_of(event.work), event.status.view());
  } else {
    play(event.work);
    (void)first_uses_.refused(work_of(event.work), event.status.view());
  }
  code_.current = {};
}

void Replay::play(const journal::WorkDone&) { first_uses_.completed(); }

void Replay::finish() {
  for (const std::uint64_t number : std::exchange(released_, {})) ledger_.freed(number);
}

void Replay::on_fault(const MemoryFault& fault, std::string_view message) {
  constexpr std::size_t kept_by_ledger = 64;
  if (fault.kind != MemoryFaultKind::allocation) return;
  if (fault.count == 1) {
    if (failures_.size() == kept_by_ledger) failures_.erase(std::prev(failures_.end()));
    failures_[fault.seconds] = failing_;
  }
  MemoryFault shown = fault;
  if (failing_.empty) shown.verdict = Verdict::bad_size;
  on_failure_(shown, failing_.empty ? reword_as_empty(message) : message, failing_.stack);
}

void Replay::add_to(Record& record, const std::string& process) const {
  code_.deferring = true;
  MemorySnapshot snapshot = ledger_.snapshot();
  code_.deferring = false;
  snapshot.totals.allocations -= renames_;
  for (MemorySnapshot::Fault& fault : snapshot.faults) {
    const auto found = failures_.find(fault.seconds);
    if (found == failures_.end() || !found->second.empty) continue;
    fault.verdict = Verdict::bad_size;
    fault.message = reword_as_empty(fault.message);
  }
  std::size_t index = record.faults.size();
  record.add(std::move(snapshot), process);
  for (; index < record.faults.size(); ++index) {
    RecordedFault& fault = record.faults[index];
    const auto found = failures_.find(fault.seconds.value_or(-1));
    if (found == failures_.end()) continue;
    const Frame frame = caller_of(code_, found->second.stack).frame();
    fault.file = frame.file;
    fault.function = frame.function;
    if (!frame.file.empty()) fault.line = frame.line;
  }
}

}  // namespace plainfault::watch
