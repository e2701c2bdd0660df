#include "watch/collector/processes.hpp"

#include <sys/wait.h>

#include <algorithm>

namespace plainfault::watch {

bool Processes::read() {
  accept_rings();
  return read_rings();
}

Ending Processes::finish(std::optional<int> status) {
  read_rings();
  ending_.status = status;
  ending_.running = running_.size();
  while (!running_.empty()) retire(running_.begin());
  const bool program_exited = status && WIFEXITED(*status);
  for (const Ended& ended : ended_) {
    if (ended.uses_pytorch) continue;  // It is not meant to free its tensors as it exits.
    if (!(ended.is_program ? program_exited : ended.exited)) continue;
    for (const RecordedLedger& ledger : ended.record.ledgers) ending_.exited.insert(ledger.process);
  }
  close(socket_);
  return ending_;
}

void Processes::add_to(Record& record) {
  for (const Ended& ended : ended_) record.merge(ended.record);
  for (const auto& process : running_) process->add_to(record);
}

void Processes::accept_rings() {
  for (;;) {
    journal::Hello hello;
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(ucred))];
    iovec body = {&hello, sizeof hello};
    msghdr message{};
    message.msg_iov = &body;
    message.msg_iovlen = 1;
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    const ssize_t size = recvmsg(socket_, &message, MSG_DONTWAIT);
    if (size < 0) return;
    if (size != sizeof hello || secret_ != std::string_view(hello.secret, journal::word_size)) {
      continue;
    }
    if (hello.ring == journal::inner_run) {
      ++ending_.inner_runs;
      continue;
    }
    ucred sender;
    std::memcpy(&sender, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof sender);
    if (auto process = Process::accept(run_, sender.pid, hello.ring)) {
      running_.push_back(std::move(process));
      ++ending_.processes;
    }
  }
}

bool Processes::read_rings() {
  bool any = false;
  for (auto process = running_.begin(); process != running_.end();) {
    any |= (*process)->read();
    process = (*process)->running() ? std::next(process) : retire(process);
  }
  return any;
}

/// A test runner may start any number of processes, so only those that matter most are kept.
Processes::Running::iterator Processes::retire(Running::iterator process) {
  constexpr std::size_t max_kept = 256;
  (*process)->finish();
  ending_.saw_pytorch |= (*process)->uses_pytorch();
  Record record;
  (*process)->add_to(record);
  if (!record.ledgers.empty() || !record.faults.empty()) {
    ended_.push_back({std::move(record), (*process)->is_program(), (*process)->exited(),
                      (*process)->uses_pytorch()});
  }
  if (ended_.size() > max_kept) {
    const auto weight = [](const Ended& ended) {
      const Record& of = ended.record;
      std::uint64_t peak = 0;
      for (const auto& ledger : of.ledgers) peak = std::max(peak, ledger.totals.peak.bytes);
      return std::pair(!of.faults.empty(), peak);
    };
    ended_.erase(std::min_element(ended_.begin(), ended_.end(),
                                  [&](auto& a, auto& b) { return weight(a) < weight(b); }));
    ++ending_.left_out;
  }
  return running_.erase(process);
}

}  // namespace plainfault::watch
