#pragma once

#include <plainfault/record/record.hpp>

#include <map>
#include <set>

#include "watch/collector/code.hpp"
#include "watch/collector/suppressions.hpp"

namespace plainfault::watch {

/// The out-of-bounds accesses of all processes, and how much was checked for them.
class Accesses {
 public:
  explicit Accesses(const Suppressions& suppressions) : suppressions_(suppressions) {}

  void take(const journal::ProgramBuilt&) { ++built_; }
  void take(const journal::Gap& gap);

  /// Gives the fault if it is to be printed now. The event's stacks hold places.
  const RecordedFault* take(const journal::BadAccess& access, const Code& code,
                            const std::string& process);

  void add_to(Record& record) const;

  /// Whole lines for the summary at exit.
  [[nodiscard]] std::string summary() const;

  [[nodiscard]] bool found_fault() const { return !faults_.empty(); }

 private:
  using Key = decltype(journal::BadAccess().key());

  const Suppressions& suppressions_;
  std::uint64_t built_ = 0;
  std::uint64_t unchecked_ = 0;
  std::set<std::pair<std::vector<std::string>, std::string>> gaps_;
  std::vector<RecordedFault> faults_;
  std::map<Key, std::size_t> numbers_;
  std::set<Key> suppressed_;
  bool counts_are_exact_ = true;
};

}  // namespace plainfault::watch
