#pragma once

#include <plainfault/record/record.hpp>

#include <map>
#include <set>

#include "watch/collector/address_space.hpp"
#include "watch/collector/suppressions.hpp"

namespace plainfault::watch {

/// The out-of-bounds accesses of all processes, and how much was checked for them.
class Accesses {
 public:
  explicit Accesses(const Suppressions& suppressions) : suppressions_(suppressions) {}

  void take(const journal::ProgramBuilt& built) {
    ++built_;
    kernels_ += built.is_kernel != 0 ? 1 : 0;
  }
  void take(const journal::Gap& gap);

  /// Something that went unseen or unchecked, and that is about no one program.
  void add_gap(const std::string& reason) { take(journal::Gap{{}, reason}); }

  /// Launches whose process ended before their faults could be read.
  void count_unread(std::uint64_t launches) { unread_ += launches; }

  /// Gives the fault if it is to be printed now. Processes with
  /// the same `rank` share a fault in the record, and all share one on the console.
  const RecordedFault* take(const journal::BadAccess& access, const Code& code,
                            const AddressSpace& addresses, const std::string& process,
                            std::size_t rank, double time);

  void add_to(Record& record) const;

  /// Whole lines for the summary at exit.
  [[nodiscard]] std::string summary() const;

  [[nodiscard]] bool found_fault() const { return !faults_.empty(); }
  [[nodiscard]] bool has_gap() const { return !gaps().empty(); }

 private:
  using Key = decltype(journal::BadAccess().key());

  using Gaps = std::set<std::pair<std::vector<std::string>, std::string>>;

  [[nodiscard]] Gaps gaps() const;
  void write_findings(std::string& text) const;

  const Suppressions& suppressions_;
  std::uint64_t built_ = 0;
  std::uint64_t kernels_ = 0;  ///< Of those, the ones that are single kernels of CUDA.
  std::uint64_t unchecked_ = 0;
  std::uint64_t unread_ = 0;
  Gaps gaps_;
  std::map<std::string, std::map<std::string, std::string>> kernels_by_reason_;  ///< And by symbol.
  std::vector<RecordedFault> faults_;
  /// Each rank's part of one of `faults_`, by that one's index and the rank.
  std::map<std::pair<std::size_t, std::size_t>, RecordedFault> parts_;
  std::map<Key, std::size_t> numbers_;
  std::set<Key> suppressed_;
  bool counts_are_exact_ = true;
};

}  // namespace plainfault::watch
