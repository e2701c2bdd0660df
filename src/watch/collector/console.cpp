#include "watch/collector/console.hpp"

#include <plainfault/core/format.hpp>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "text/counts.hpp"
#include "text/rows.hpp"

namespace plainfault::watch {
namespace {

std::vector<std::string> first_survived(const Record& record) {
  std::vector<std::string> lines;
  for (const RecordedFault& fault : record.faults) {
    if (fault.fatal != false || fault.stoppage || fault.kind == "exception") continue;
    std::string line;
    format_to(line, fault.file.empty() ? "{}" : "{}, at {}:{}",
              {fault.message, fault.file, fault.line.value_or(0)});
    if (std::count(lines.begin(), lines.end(), line) == 0) lines.push_back(line);
    if (lines.size() == 3) break;
  }
  return lines;
}

}  // namespace

void Console::allocation_failed(const Diagnosis& fault, ListView<std::uint64_t> stack,
                                std::string_view process) {
  // A loop that halves its request is one story, but a script's lines all share the same stack.
  constexpr std::size_t max_sizes = 3;
  constexpr std::uint64_t max_shown = 20;
  ++failures_;
  ++verdicts_[fault.verdict];
  if (shown_ == max_shown) return;
  auto& sizes = sizes_shown_[{{stack.begin(), stack.end()}, fault.verdict}];
  if (sizes.size() == max_sizes || !sizes.insert(fault.bytes).second) return;
  print_error(fault.message, process);
  if (++shown_ == max_shown) print("plainfault: further failed allocations are only counted\n");
}

void Console::python_explained(const std::vector<RecordedFault>& faults) {
  for (const RecordedFault& fault : faults) {
    if (fault.kind == "exception" || !fault.fatal) continue;
    // A check's own count is that of the bad elements in one call.
    in_python_ += fault.count / std::max<std::uint64_t>(fault.check ? fault.check->count : 1, 1);
  }
}

std::string Console::summary(const Record& record) const {
  std::string text;
  if (in_python_ != 0) {
    format_to(text, "plainfault: {} raised in Python, with the explanation in each exception",
              {text::count_text(in_python_, "fault")});
    const char* heading = "survived";
    for (const std::string& line : first_survived(record)) {
      text::start_line(text, std::exchange(heading, ""));
      text += line;
    }
    text += '\n';
  }
  if (recovered_ != 0) {
    format_to(text, "plainfault: {} succeeded only when tried again\n",
              {text::count_text(recovered_, "allocation")});
  }
  if (failures_ == 0) return text;
  format_to(text, "plainfault: {} failed", {text::count_text(failures_, "allocation")});
  const char* separator = ":";
  for (const auto& [verdict, count] : verdicts_) {
    format_to(text, "{} {} {}",
              {std::exchange(separator, ","), text::number_text(count), verdict_name(verdict)});
  }
  if (shown_ != failures_)
    format_to(text, "; {} not shown", {text::count_text(failures_ - shown_, "repeat")});
  return text + '\n';
}

void Console::print_error(std::string_view message, std::string_view process,
                          std::string_view severity) {
  std::string text = "plainfault: ";
  text.append(severity).append(message);
  if (!process.empty()) {
    text::start_line(text, "process");
    write_escaped(text, process);
  }
  print(text + '\n');
}

void Console::print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace plainfault::watch
