// The command's side of the bounds checks: their options, reports and summary.
#include "watch/collector/extension.hpp"

#include <CLI/CLI.hpp>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "memory/phrases.hpp"
#include "watch/collector/access_fault.hpp"
#include "watch/collector/suppressions.hpp"
#include "watch/journal/settings.hpp"

namespace plainfault::bounds {
namespace {

using memory::count_text;
using rewriter::Finding;

void set_variable(const char* name, const std::string& value) {
  value.empty() ? unsetenv(name) : setenv(name, value.c_str(), 1);
}

std::string cache_folder() {
  for (const auto& [variable, below] :
       {std::pair("XDG_CACHE_HOME", ""), std::pair("HOME", "/.cache")}) {
    const char* root = std::getenv(variable);
    if (root != nullptr && root[0] == '/') return root + std::string(below) + "/plainfault/kernels";
  }
  return {};
}

class Bounds : public tools::Extension {
 public:
  Bounds() : Extension(extension_name) {}

  void declare(CLI::App& app) override {
    app.add_flag("--no-bounds", off_, "Do not check the memory accesses of OpenCL kernels");
    app.add_option("--suppressions", files_,
                   "Do not report the accesses that FILE lists; may be repeated.\n"
                   "A line is such as: kernel=blur* buffer=image access=read\n"
                   "The other fields are function, file and line.")
        ->type_name("FILE")
        ->allow_extra_args(false);
    app.add_flag("--check-fast-math", fast_math_,
                 "Check fast-math kernels too, which may change their rounding");
    app.add_flag("--no-proofs", no_proofs_,
                 "Check even the launches whose sizes prove them in bounds");
  }

  void prepare(const std::string& layers) override {
    for (const std::string& file : files_) suppressions_.load(file);
    set_variable(rewriter_variable, off_ ? "" : layers + "/plainfault-rewriter");
    set_variable(cache_variable, cache_folder());
    set_variable(no_proofs_variable, no_proofs_ ? "1" : "");
    set_variable(fast_math_variable, fast_math_ ? "1" : "");
  }

  std::string receive(const tools::Note& note) override {
    const auto finding = rewriter::decode_finding(note.payload);
    if (!finding) return {};
    if (finding->what == Finding::fault) return receive_fault(*finding, note);
    if (finding->what == Finding::checked_program) ++programs_.checked;
    if (finding->what == Finding::program_lost && programs_.checked != 0) --programs_.checked;
    if (finding->what == Finding::program_lost || finding->what == Finding::unchecked_program) {
      ++programs_.unchecked;
    }
    if (!finding->reason.empty() && gaps_.size() < most_kept) {
      gaps_.emplace(kernels_text(finding->subject), finding->reason);
    }
    return {};
  }

  void add_to(Record& record) const override {
    for (const Found& found : faults_) {
      RecordedFault& fault = record.faults.emplace_back(found.fault);
      if (fault.count == found.first_count) continue;
      memory::start_line(fault.details, "again");
      format_to(fault.details, "{}, on this line or in later launches",
                {count_text(fault.count - found.first_count, "more time")});
    }
    record.programs.checked += programs_.checked;
    record.programs.unchecked += programs_.unchecked;
    std::string& reasons = record.programs.reasons;
    for (const auto& [kernels, reason] : gaps_) {
      format_to(reasons, reasons.empty() ? "{}: {}" : "\n{}: {}", {kernels, reason});
    }
  }

  [[nodiscard]] std::string summary() const override {
    const std::uint64_t total = programs_.checked + programs_.unchecked;
    if (total == 0) return {};
    std::string text;
    format_to(text, "plainfault: checked {} of {} for out-of-bounds accesses",
              {programs_.checked, count_text(total, "OpenCL program")});
    for (const auto& [kernels, reason] : gaps_) {
      memory::start_line(text, "left out");
      format_to(text, "{}: {}", {kernels, reason});
    }
    if (programs_.checked == 0 && faults_.empty() && suppressed_.empty()) return text + '\n';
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
    if (!suppressed_.empty())
      format_to(text, "; {} suppressed", {count_text(suppressed_.size(), "site")});
    return text + '\n';
  }

  [[nodiscard]] bool found_fault() const override { return !faults_.empty(); }

 private:
  /// So that a program that makes kernels without end does not fill the memory.
  static constexpr std::size_t most_kept = 1000;

  struct Found {
    RecordedFault fault;
    /// The count that its details give.
    std::uint64_t first_count;
  };

  std::string receive_fault(const Finding& finding, const tools::Note& note) {
    RecordedFault fault = describe(finding, note.stacks);
    const std::string key = key_of(finding);
    if (suppressions_.covers(fault)) {
      if (suppressed_.size() < most_kept) suppressed_.insert(key);
      return {};
    }
    counts_are_exact_ &= finding.count_is_exact;
    if (const auto known = numbers_.find(key); known != numbers_.end()) {
      faults_[known->second].fault.count += finding.count;
      return {};
    }
    if (faults_.size() == most_kept) {
      counts_are_exact_ = false;
      return {};
    }
    fault.process = note.process;
    numbers_[key] = faults_.size();
    faults_.push_back({fault, fault.count});
    return fault.message + '\n' + fault.details;
  }

  bool off_ = false;
  bool fast_math_ = false;
  bool no_proofs_ = false;
  std::vector<std::string> files_;
  Suppressions suppressions_;

  Record::Programs programs_;
  std::set<std::pair<std::string, std::string>> gaps_;
  std::vector<Found> faults_;
  std::map<std::string, std::size_t> numbers_;
  std::set<std::string> suppressed_;
  bool counts_are_exact_ = true;
};

Bounds enrolment;

}  // namespace
}  // namespace plainfault::bounds
