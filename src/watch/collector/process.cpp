#include "watch/collector/process.hpp"

#include <fmt/format.h>
#include <sys/shm.h>
#include <plainfault/core/format.hpp>

#include "memory/limit_fields.hpp"
#include "watch/journal/codec.hpp"

namespace plainfault::watch {
namespace {

using namespace journal;

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace

std::unique_ptr<Process> Process::accept(Run& run, pid_t pid, int ring) {
  shmid_ds about{};
  if (shmctl(ring, IPC_STAT, &about) != 0 || about.shm_segsz != sizeof(Ring)) return nullptr;
  void* memory = shmat(ring, nullptr, 0);
  if (reinterpret_cast<std::intptr_t>(memory) == -1) return nullptr;
  return std::make_unique<Process>(run, pid, ring, static_cast<Ring*>(memory));
}

Process::Process(Run& run, pid_t pid, int ring_id, Ring* ring)
    : run_(run), pid_(pid), ring_id_(ring_id), ring_(ring), addresses_(run.code) {
  MemoryLimits budget;
  budget.budget_bytes = run.options.memory_limit;
  ring->pretence = {memory::tighter(run.options.profile.limits, budget),
                    run.options.fail_allocation};
  ring->checking = run.options.checking;
  ring->following = run.options.following;
  run.ranks.admit(pid);
  ring->accepted = 1;
  ring->announce_progress();
}

Process::~Process() { shmdt(ring_); }

bool Process::running() const {
  shmid_ds about{};
  return shmctl(ring_id_, IPC_STAT, &about) == 0 && about.shm_nattch > 1;
}

bool Process::read() {
  const std::uint64_t written = ring_->written.load(std::memory_order_acquire);
  if (written == handled_ || !loss_.empty()) {
    const bool any = backlog_.expire(seconds_at(now()));
    if (any) play_backlog(0);
    return any;
  }
  try {
    if (written - handled_ > Ring::capacity) throw Damaged();
    // A copy cannot change while it is checked.
    static std::string bytes;
    const std::size_t size = written - handled_;
    const std::size_t at = handled_ % Ring::capacity;
    bytes.assign(ring_->bytes + at, std::min(size, Ring::capacity - at));
    bytes.append(ring_->bytes, size - bytes.size());
    Event event;
    for (Decoder decoder(bytes); !decoder.done();) {
      const std::int64_t nanoseconds = decoder.next(event);
      take(seconds_at(nanoseconds), event);
    }
  } catch (const Damaged& damaged) {
    lose(damaged.what());
    ring_->dismissed = 1;
  }
  ring_->handled = handled_ = written;
  ring_->announce_progress();
  return true;
}

double Process::seconds_at(std::int64_t nanoseconds) const {
  return (static_cast<double>(nanoseconds) - static_cast<double>(run_.start)) / 1e9;
}

void Process::lose(const char* reason) {
  if (!loss_.empty()) return;
  format_to(loss_, "the record of process {} stops early, since {}", {pid_, reason});
  Console::print_error(loss_, {});
  run_.accesses.add_gap("the record of a process stops early");
}

void Process::take(double seconds, Event& event) {
  book_.note(event, ++events_);
  bool at_once = !nameable_;
  const bool for_ledger = std::visit(
      Overloaded{[&](Started& started) { return introduce(seconds, started), false; },
                 [&](CodeFound& code) { return addresses_.add(code), false; },
                 [&](PythonCallFound& call) { return addresses_.add(call), false; },
                 [&](StackFound& stack) { return addresses_.add(stack), false; },
                 [&](DeviceFound& device) { return add_device(device), false; },
                 [&](ProgramBuilt& built) { return run_.accesses.take(built), false; },
                 [&](Gap& gap) { return run_.accesses.take(gap), false; },
                 [&](journal::EventsLeft& left) {
                   return run_.events_left.take(left, addresses_.places(left.stack)), false;
                 },
                 [&](BadAccess& access) { return add_access(seconds, access), false; },
                 [&](Unfinished& work) { return stoppages_.take(std::move(work)), false; },
                 [&](Stopped& stopped) { return add_stoppage(seconds, stopped), false; },
                 [&](WaitEnded& ended) { return end_wait(seconds, ended), false; },
                 [&](CudaReached& reached) { return run_.cuda_start.take(reached), false; },
                 [&](RecordPiece& piece) { return add_piece(piece), false; },
                 [&](Named& named) { return !backlog_.name(named); },
                 [&](Failed& failed) {
                   run_.injected |= failed.injected != 0;
                   return at_once = true;
                 },
                 [&](WorkFailed&) { return at_once = true; }, [](auto&) { return true; }},
      event);
  if (!for_ledger) return;
  // Memory gets its name after it is allocated, often just after it has set the peak. So events
  // wait a while, and the ledger learns each allocation together with its name.
  constexpr std::size_t window = 512;
  backlog_.add(seconds, std::move(event));
  play_backlog(at_once ? 0 : window);
}

void Process::play_backlog(std::size_t keep) {
  while (const auto entry = backlog_.take(keep)) {
    const auto* failed = std::get_if<Failed>(&entry->event);
    if (failed == nullptr ||
        (entry->outcome == Backlog::Outcome::stands && failed->sequel != Sequel::explained)) {
      play(entry->seconds, entry->event);
    } else if (entry->outcome == Backlog::Outcome::recovered) {
      if (const auto found = devices_.find(failed->device); found != devices_.end())
        found->second.recovered();
      run_.console.allocation_recovered();
    }
  }
}

void Process::play(double seconds, const Event& event) {
  seconds_ = seconds;
  const auto on = [&](std::uint64_t device, const auto& each) {
    const auto found = devices_.find(device);
    if (found != devices_.end()) found->second.play(each);
  };
  std::visit(Overloaded{[&](const Allocated& each) { on(each.id.device, each); },
                        [&](const Mapped& each) { on(each.id.device, each); },
                        [&](const Unmapped& each) { on(each.was.id.device, each); },
                        [&](const BlockAllocated& each) { on(each.device, each); },
                        [&](const BlockFreed& each) { on(each.device, each); },
                        [&](const Named& each) { on(each.id.device, each); },
                        [&](const Released& each) { on(each.id.device, each); },
                        [&](const Freed& each) { on(each.id.device, each); },
                        [&](const Failed& each) { on(each.device, each); },
                        [&](const FirstUsed& each) { on(each.device, each); },
                        [&](const WorkFailed& each) { on(each.work.device, each); },
                        [&](const WorkDone& each) { on(each.device, each); }, [](const auto&) {}},
             event);
}

void Process::introduce(double seconds, const Started& started) {
  program_ = started.name;
  if (started.rank.number) format_to(program_, ", rank {}", {*started.rank.number});
  rank_ = run_.ranks.introduce(pid_, name(), started.rank, run_.start_time + seconds);
}

void Process::add_device(const DeviceFound& device) {
  nameable_ |= device.nameable != 0;
  devices_.try_emplace(device.device, device, run_.options, run_.code, addresses_, seconds_,
                       [this](const Diagnosis& fault, auto stack) {
                         run_.console.allocation_failed(fault, stack, name_if_child());
                       });
}

void Process::add_access(double seconds, const BadAccess& access) {
  if (const RecordedFault* fault = run_.accesses.take(access, run_.code, addresses_, name(), rank_,
                                                      run_.start_time + seconds)) {
    Console::print_error(fault->message + '\n' + fault->details, name_if_child());
  }
}

void Process::add_stoppage(double seconds, const Stopped& stopped) {
  // A failed allocation that the program ignored is often the cause, so that is printed first.
  if (stopped.cause != Stopped::Cause::wait)
    backlog_.expire(std::numeric_limits<double>::infinity());
  play_backlog(0);
  run_.kernel_lost_context |= stopped.cause == Stopped::Cause::kernel;
  const RecordedFault* fault =
      stoppages_.take(stopped, {run_.code, addresses_, book_}, run_.start_time + seconds);
  if (fault == nullptr) return;
  std::string text = fault->message;
  if (fault->count == 1 && !fault->details.empty()) text += '\n' + fault->details;
  Console::print_error(text, name_if_child(),
                       stopped.cause == Stopped::Cause::wait ? "" : "error: ");
}

void Process::end_wait(double seconds, const WaitEnded& ended) {
  const RecordedFault* fault = stoppages_.take(ended, run_.start_time + seconds);
  if (fault == nullptr || !fault->stoppage) return;
  std::string text;
  format_to(
      text, "the wait in {} ended after {} s",
      {fault->stoppage->call, fmt::format("{:.1f}", fault->stoppage->ended_after.value_or(0))});
  Console::print_error(text, name_if_child(), "");
}

void Process::add_piece(const RecordPiece& piece) {
  for (Record::Gap& gap : own_record_.take(piece))
    run_.accesses.take(Gap{std::move(gap.kernels), std::move(gap.reason)});
  run_.python_could_not_raise |= own_record_.has_unraised_fault();
}

void Process::finish() {
  read();
  backlog_.expire(std::numeric_limits<double>::infinity());
  run_.console.python_explained(own_record_.latest().faults);
  play_backlog(0);
  if (ring_->gave_up != 0) lose("plainfault could not keep up with it");
  run_.accesses.count_unread(std::max<std::int64_t>(ring_->unread, 0));
  for (auto& [index, replay] : devices_) replay.finish();
}

void Process::add_to(Record& record) {
  play_backlog(0);
  for (const auto& [index, replay] : devices_) replay.add_to(record, name());
  record.merge({stoppages_.faults(), {}, {}}, name());
  record.merge(own_record_.latest(), name());
  if (loss_.empty()) return;
  RecordedFault& fault = record.faults.emplace_back();
  fault.kind = "journal";
  fault.message = loss_;
  fault.process = name();
}

std::string Process::name() const {
  return run_.host + ':' + std::to_string(pid_) + " (" + program_ + ')';
}

std::string Process::name_if_child() const { return is_program() ? "" : name(); }

}  // namespace plainfault::watch
