#pragma once

#include <plainfault/memory/first_uses.hpp>
#include <plainfault/record/record.hpp>

#include <unordered_set>

#include "watch/collector/address_space.hpp"
#include "watch/collector/options.hpp"

namespace plainfault::watch {

/// One device of one process: its events, played into a ledger.
class Replay {
 public:
  using OnFailure = std::function<void(const Diagnosis&, ListView<std::uint64_t> stack)>;

  /// `seconds` is the time of the event being played.
  Replay(const journal::DeviceFound& device, const RunOptions& options, Code& code,
         const AddressSpace& addresses, const double& seconds, OnFailure on_failure);

  void play(const journal::Allocated& event);
  void play(const journal::Mapped& event);
  void play(const journal::Unmapped& event);
  void play(const journal::BlockAllocated& event);
  void play(const journal::BlockFreed& event);
  void play(const journal::Named& event);
  void play(const journal::Released& event);
  void play(const journal::Freed& event);
  void play(const journal::Failed& event);
  void play(const journal::FirstUsed& event);
  void play(const journal::WorkFailed& event);
  void play(const journal::WorkDone& event);

  /// A failure was tried again, with success.
  void recovered() { ledger_.retrying(); }

  /// What the program released is no leak, even if it ended before the driver let go.
  void finish();

  /// Its sites' stacks are deferred: see Code::places_of().
  void add_to(Record& record, const std::string& process) const;

 private:
  [[nodiscard]] Request request_of(const journal::Wanted& wanted) const;

  Code& code_;
  const AddressSpace& addresses_;
  OnFailure on_failure_;
  std::optional<std::uint64_t> device_free_;
  Ledger ledger_;
  FirstUses first_uses_{ledger_};
  std::unordered_set<std::uint64_t> released_;
  std::unordered_set<std::uint64_t> pools_;
};

}  // namespace plainfault::watch
