#include "watch/collector/accesses.hpp"

#include "memory/phrases.hpp"
#include "watch/collector/access_fault.hpp"
#include "watch/collector/caller.hpp"

namespace plainfault::watch {
namespace {

using memory::count_text;

/// So that a program that makes kernels without end does not fill the memory.
constexpr std::size_t most_kept = 1000;

}  // namespace

void Accesses::take(const journal::Gap& gap) {
  if (gap.is_first != 0 && unchecked_ < built_) ++unchecked_;
  if (gaps_.size() < most_kept) gaps_.emplace(gap.kernels, gap.reason);
}

const RecordedFault* Accesses::take(const journal::BadAccess& access, const Code& code,
                                    const std::string& process) {
  const auto frame_of = [&](const journal::Stack& stack) -> std::optional<Frame> {
    if (stack.size == 0) return std::nullopt;
    return caller_of(code, {stack.addresses, stack.size}).frame();
  };
  RecordedFault fault = describe(access, frame_of(access.launched), frame_of(access.allocated));
  if (suppressions_.covers(fault)) {
    if (suppressed_.size() < most_kept) suppressed_.insert(access.key());
    return nullptr;
  }
  counts_are_exact_ &= access.count_is_exact != 0;
  if (const auto known = numbers_.find(access.key()); known != numbers_.end()) {
    faults_[known->second].fault.count += access.count;
    return nullptr;
  }
  if (faults_.size() == most_kept) {
    counts_are_exact_ = false;
    return nullptr;
  }
  fault.process = process;
  numbers_[access.key()] = faults_.size();
  faults_.push_back({fault, fault.count});
  return &faults_.back().fault;
}

void Accesses::add_to(Record& record) const {
  for (const Found& found : faults_) {
    RecordedFault& fault = record.faults.emplace_back(found.fault);
    if (fault.count == found.first_count) continue;
    memory::start_line(fault.details, "again");
    format_to(fault.details, "{}, on this line or in later launches",
              {count_text(fault.count - found.first_count, "more time")});
  }
  record.programs.checked += built_ - unchecked_;
  record.programs.unchecked += unchecked_;
  std::string& reasons = record.programs.reasons;
  for (const auto& [kernels, reason] : gaps_) {
    format_to(reasons, reasons.empty() ? "{}: {}" : "\n{}: {}", {kernels_text(kernels), reason});
  }
}

std::string Accesses::summary() const {
  if (built_ == 0) return {};
  std::string text;
  format_to(text, "plainfault: checked {} of {} for out-of-bounds accesses",
            {built_ - unchecked_, count_text(built_, "OpenCL program")});
  for (const auto& [kernels, reason] : gaps_) {
    memory::start_line(text, "left out");
    format_to(text, "{}: {}", {kernels_text(kernels), reason});
  }
  if (built_ == unchecked_ && faults_.empty() && suppressed_.empty()) return text + '\n';
  memory::start_line(text, "found");
  std::uint64_t accesses = 0;
  for (const Found& found : faults_) accesses += found.fault.count;
  if (faults_.empty()) {
    text += "none";
  } else {
    format_to(text, "{}{} at {}",
              {counts_are_exact_ ? "" : "at least ", memory::number_text(accesses),
               count_text(faults_.size(), "site")});
  }
  if (!suppressed_.empty()) {
    format_to(text, "; {} suppressed", {count_text(suppressed_.size(), "site")});
  }
  return text + '\n';
}

}  // namespace plainfault::watch
