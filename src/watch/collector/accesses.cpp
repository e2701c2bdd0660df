#include "watch/collector/accesses.hpp"

#include <plainfault/core/format.hpp>

#include "record/faults.hpp"
#include "text/counts.hpp"
#include "text/rows.hpp"
#include "watch/collector/access_fault.hpp"
#include "watch/collector/caller.hpp"
#include "watch/collector/signature.hpp"

namespace plainfault::watch {
namespace {

using text::count_text;

/// So that a program that makes kernels without end does not fill the memory.
constexpr std::size_t most_kept = 1000;

}  // namespace

void Accesses::take(const journal::Gap& gap) {
  if (gap.is_first != 0 && unchecked_ < built_) ++unchecked_;
  if (gap.is_kernel == 0 || gap.kernels.empty()) {
    if (gaps_.size() < most_kept) gaps_.emplace(gap.kernels, gap.reason);
  } else if (kernels_by_reason_.size() < most_kept) {
    auto& kernels = kernels_by_reason_[gap.reason];
    if (kernels.size() < 10 * most_kept)
      kernels.emplace(gap.kernels[0], Signature(gap.kernels[0]).name);
  }
}

const RecordedFault* Accesses::take(const journal::BadAccess& access, const Code& code,
                                    const AddressSpace& addresses, const std::string& process,
                                    std::size_t rank, double time) {
  const auto frame_of = [&](journal::StackId stack) {
    return frame_to_name(code, addresses.places(stack));
  };
  std::optional<Frame> launched = frame_of(access.launched);
  if (const bool is_cuda = access.element_size == 0; is_cuda && launched) {
    const std::vector<Frame> frames = frames_of_launch(code, addresses.places(access.launched),
                                                       Signature(access.kernel).name, false);
    if (!frames.empty()) launched = frames[0];
  }
  RecordedFault fault = describe(access, launched, frame_of(access.allocated));
  if (suppressions_.covers(fault)) {
    if (suppressed_.size() < most_kept) suppressed_.insert(access.key());
    return nullptr;
  }
  counts_are_exact_ &= access.count_is_exact != 0;
  const bool is_new = numbers_.count(access.key()) == 0;
  if (is_new && faults_.size() == most_kept) {
    counts_are_exact_ = false;
    return nullptr;
  }
  const auto repeat = [&](RecordedFault& first) {
    first.count += access.count;
    if (access.count_is_exact == 0) first.count_is_exact = false;
  };
  fault.process = process;
  fault.time = time;
  const std::size_t number = numbers_.try_emplace(access.key(), faults_.size()).first->second;
  const auto [part, is_new_to_rank] = parts_.try_emplace({number, rank}, fault);
  if (!is_new_to_rank) repeat(part->second);
  if (is_new) return &faults_.emplace_back(std::move(fault));
  repeat(faults_[number]);
  return nullptr;
}

Accesses::Gaps Accesses::gaps() const {
  Gaps all = gaps_;
  for (const auto& [reason, kernels] : kernels_by_reason_) {
    std::vector<std::string> names;
    for (const auto& [symbol, name] : kernels) names.push_back(name);
    all.emplace(std::move(names), reason);
  }
  if (unread_ == 0) return all;
  std::string reason;
  format_to(
      reason, "{} could not be read before {} process ended",
      {unread_ == 1 ? "1 launch" : std::string(text::number_text(unread_).view()) + " launches",
       unread_ == 1 ? "its" : "their"});
  all.emplace(std::vector<std::string>(), reason);
  return all;
}

void Accesses::add_to(Record& record) const {
  for (const auto& [key, fault] : parts_) record::word_access(record.faults.emplace_back(fault));
  record.programs.checked += built_ - unchecked_;
  record.programs.unchecked += unchecked_;
  for (const auto& [kernels, reason] : gaps()) record::add_gap(record.programs, {kernels, reason});
}

void Accesses::write_findings(std::string& text) const {
  text::start_line(text, "found");
  std::uint64_t accesses = 0;
  for (const RecordedFault& fault : faults_) accesses += fault.count;
  if (faults_.empty()) {
    text += has_gap() ? "none in what was checked" : "none";
  } else {
    format_to(text, "{}{} at {}",
              {counts_are_exact_ ? "" : "at least ", text::number_text(accesses),
               count_text(faults_.size(), "site")});
  }
  if (!suppressed_.empty()) {
    format_to(text, "; {} suppressed", {count_text(suppressed_.size(), "site")});
  }
  for (const RecordedFault& fault : faults_) {
    if (fault.count == fault.check.value().count) continue;
    text::start_line(text, "again");
    format_to(text, "{} in later launches of \"{}\", at {}:{}",
              {record::repeats_text(fault), fault.kernel, fault.file, fault.line.value_or(0)});
  }
}

std::string Accesses::summary() const {
  std::string text;
  if (built_ == 0) {
    for (const auto& [kernels, reason] : gaps())
      text += "plainfault: " + record::gap_text({kernels, reason}) + '\n';
    return text;
  }
  const char* noun = kernels_ == built_ ? "CUDA kernel" : "OpenCL programs and CUDA kernel";
  format_to(text, "plainfault: checked {} of {} for out-of-bounds accesses",
            {built_ - unchecked_, count_text(built_, kernels_ == 0 ? "OpenCL program" : noun)});
  for (const auto& [kernels, reason] : gaps()) {
    text::start_line(text, "left out");
    text += record::gap_text({kernels, reason});
  }
  if (built_ != unchecked_ || !faults_.empty() || !suppressed_.empty()) write_findings(text);
  return text + '\n';
}

}  // namespace plainfault::watch
