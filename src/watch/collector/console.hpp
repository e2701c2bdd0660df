#pragma once

#include <plainfault/record/record.hpp>

#include <map>
#include <set>

namespace plainfault::watch {

/// Prints failures as they happen, and folds their repeats, across all processes.
class Console {
 public:
  /// `process` is empty for the program that the user named.
  void allocation_failed(const Diagnosis& fault, ListView<std::uint64_t> stack,
                         std::string_view process);

  void allocation_recovered() { ++recovered_; }

  /// Counts those of a process's own record, which its exceptions have shown.
  void python_explained(const std::vector<RecordedFault>& faults);

  /// The summary's lines about them, or nothing.
  [[nodiscard]] std::string summary(const Record& record) const;

  static void print_error(std::string_view message, std::string_view process,
                          std::string_view severity = "error: ");

  /// In one write, so that the program's own output does not land inside it.
  static void print(std::string_view text);

 private:
  std::map<std::pair<std::vector<std::uint64_t>, Verdict>, std::set<std::uint64_t>> sizes_shown_;
  std::map<Verdict, std::uint64_t> verdicts_;
  std::uint64_t failures_ = 0;
  std::uint64_t shown_ = 0;
  std::uint64_t recovered_ = 0;
  std::uint64_t in_python_ = 0;
};

}  // namespace plainfault::watch
