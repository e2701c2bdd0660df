#pragma once

#include <plainfault/record/record.hpp>

#include "watch/journal/events.hpp"

namespace plainfault::watch {

/// The record that a process keeps itself, as the Python package does for PyTorch.
class OwnRecord {
 public:
  /// Gives the gaps of the record that `piece` completes, or one that says why it cannot be read.
  std::vector<Record::Gap> take(const journal::RecordPiece& piece);

  /// It has no gaps, and no stacks.
  [[nodiscard]] const Record& latest() const { return latest_; }

  /// Whether it has a fault that was never raised, so that the program could not have handled it.
  [[nodiscard]] bool has_unraised_fault() const;

  [[nodiscard]] bool is_given() const { return is_given_; }

 private:
  std::string text_;
  Record latest_;
  bool is_given_ = false;
};

/// A DataLoader's worker, or a pool's, catches its error for the parent to raise, with all its
/// text. If that has ended the parent, the worker's fault becomes fatal too.
void mark_passed_on(Record& record);

}  // namespace plainfault::watch
