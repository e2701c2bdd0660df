#include "watch/collector/replay.hpp"

#include <utility>

#include "memory/diagnosis/callers.hpp"
#include "memory/ledger/replaying.hpp"
#include "watch/collector/caller.hpp"

namespace plainfault::watch {
namespace {

Work work_of(const journal::FirstUsed& event) {
  using journal::Action;
  if (event.action == Action::wait) return {"queued work"};
  return {event.action == Action::launch ? "launch" : "call", event.name};
}

/// The places that a stack's frames were read from.
std::vector<std::uint64_t> places_in(const std::vector<Frame>& stack, Code& code) {
  std::vector<std::uint64_t> places;
  for (const Frame& frame : stack) {
    const std::uint64_t place = Code::place(code.number_of(frame.module), frame.offset);
    // Inlined calls share one.
    if (places.empty() || places.back() != place) places.push_back(place);
  }
  return places;
}

}  // namespace

Replay::Replay(const journal::DeviceFound& device, const RunOptions& options, Code& code,
               const AddressSpace& addresses, const double& seconds, OnFailure on_failure)
    : code_(code),
      addresses_(addresses),
      on_failure_(std::move(on_failure)),
      ledger_(device.profile, {[this] { return device_free_; }}) {
  detail::Replaying{[&seconds] { return seconds; }, /*refuses_empty=*/true}.start(ledger_);
  ledger_.trace_stacks(&code);
  if (device.capped == 0) return;
  ledger_.set_budget(options.memory_limit);
  ledger_.pretend(options.profile);
}

Request Replay::request_of(const journal::Wanted& wanted) const {
  Request request = wanted.request();
  request.stack = addresses_.places(wanted.stack);
  return request;
}

void Replay::play(const journal::Allocated& event) {
  if (event.is_pool != 0) {
    pools_.insert(event.id.number);
    if (event.address != 0) ledger_.segment_allocated(event.address, event.wanted.bytes);
    return;
  }
  if (event.new_step != 0) ledger_.next_step();
  ledger_.allocated(event.id.number, request_of(event.wanted));
}

void Replay::play(const journal::Mapped& event) {
  if (event.is_pool != 0) detail::Replaying::mapped(ledger_, event.address, event.bytes);
}

void Replay::play(const journal::Unmapped& event) {
  const journal::Mapped& was = event.was;
  if (was.is_pool != 0) detail::Replaying::unmapped(ledger_, was.address, was.bytes);
}

void Replay::play(const journal::BlockAllocated& event) {
  if (event.new_step != 0) ledger_.next_step();
  Request request = Request::buffer("", event.bytes, {});
  request.stack = addresses_.places(event.stack);
  detail::Replaying::block_allocated(ledger_, event.address, request);
}

void Replay::play(const journal::BlockFreed& event) {
  detail::Replaying::block_freed(ledger_, event.address);
}

void Replay::play(const journal::Named& event) { ledger_.rename(event.id.number, event.label); }

void Replay::play(const journal::Released& event) { released_.insert(event.id.number); }

void Replay::play(const journal::Freed& event) {
  if (pools_.erase(event.id.number) == 0) {
    ledger_.freed(event.id.number);
  } else if (event.address != 0) {
    ledger_.segment_freed(event.address);
  }
  released_.erase(event.id.number);
}

void Replay::play(const journal::Failed& event) {
  device_free_ = event.device_free;
  Request request = request_of(event.wanted);
  // It would be called a buffer, and may be for an image.
  if (request.label.empty() && request.bytes != 0 && event.status.call == "vkAllocateMemory") {
    request.label = "device memory";
  }
  on_failure_(detail::Replaying::failed(ledger_, request, event.status.view(), event.injected),
              request.stack);
}

void Replay::play(const journal::FirstUsed& event) {
  const std::vector<MemoryHandle> handles(event.numbers.begin(), event.numbers.end());
  first_uses_.add(work_of(event), handles);
}

void Replay::play(const journal::WorkFailed& event) {
  device_free_.reset();
  // A ledger asks its tracer for the stack of work.
  code_.current = addresses_.places(event.stack);
  const Work work = work_of(event.work);
  if (event.work.action == journal::Action::wait) {
    on_failure_(first_uses_.failed(work, event.status.view()), code_.current);
  } else {
    play(event.work);
    on_failure_(first_uses_.refused(work, event.status.view()), code_.current);
  }
  code_.current = {};
}

void Replay::play(const journal::WorkDone&) { first_uses_.completed(); }

void Replay::finish() {
  for (const std::uint64_t number : std::exchange(released_, {})) ledger_.freed(number);
}

void Replay::add_to(Record& record, const std::string& process) const {
  code_.deferring = true;
  MemorySnapshot snapshot = ledger_.snapshot();
  code_.deferring = false;
  std::size_t index = record.faults.size();
  record.add(std::move(snapshot), process);
  for (; index < record.faults.size(); ++index) {
    RecordedFault& fault = record.faults[index];
    if (fault.verdict.empty() || !fault.evidence) continue;
    const std::vector<Frame>& stack = fault.evidence->stack;
    const Frame frame = !stack.empty() && memory::is_python_call(stack[0])
                            ? stack[0]
                            : caller_of(code_, places_in(stack, code_)).frame();
    fault.file = frame.file;
    fault.function = frame.function;
    if (!frame.file.empty()) fault.line = frame.line;
  }
}

}  // namespace plainfault::watch
