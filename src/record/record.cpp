#include <plainfault/record/record.hpp>

#include "fault/wording.hpp"
#include "memory/saturate.hpp"
#include "record/faults.hpp"
#include "text/rows.hpp"

namespace plainfault {

void Record::add(MemorySnapshot snapshot, const std::string& process) {
  for (const MemorySnapshot::Fault& given : snapshot.faults) {
    RecordedFault& fault = faults.emplace_back(record::fault_of(given));
    fault.process = process;
    fault.ledger = ledgers.size();
  }
  snapshot.faults.clear();
  ledgers.push_back({std::move(snapshot), process});
}

void Record::add(const FaultReport& report, const std::string& process) {
  const std::size_t first = faults.size();
  const auto add_for_channel = [&](std::string message) -> RecordedFault& {
    RecordedFault& fault = faults.emplace_back();
    fault.kind = "channel";
    fault.message = std::move(message);
    return fault;
  };
  if (report.damage != nullptr) add_for_channel(report.damage);
  for (const Fault& check : report.faults) {
    faults.emplace_back(record::fault_of(check)).skipped = report.skipped;
  }
  if (report.skipped && !report.faults.empty()) {
    text::start_line(faults.back().details, "note");
    faults.back().details += detail::skipped_text;
  }
  if (report.dropped != 0) {
    RecordedFault& fault = add_for_channel(detail::dropped_text(report));
    fault.dropped = report.dropped;
    fault.dropped_is_exact = report.dropped_is_exact;
  }
  if (report.device_failure) faults.push_back(record::fault_of(*report.device_failure));
  for (std::size_t index = first; index < faults.size(); ++index) faults[index].process = process;
}

void Record::merge(Record other, const std::string& process) {
  for (RecordedFault& fault : other.faults) {
    if (fault.process.empty()) fault.process = process;
    if (fault.ledger) *fault.ledger += ledgers.size();
    faults.push_back(std::move(fault));
  }
  for (RecordedLedger& ledger : other.ledgers) {
    if (ledger.process.empty()) ledger.process = process;
    ledgers.push_back(std::move(ledger));
  }
  for (RecordedRun& run : other.runs) runs.push_back(std::move(run));
  programs.checked = memory::plus(programs.checked, other.programs.checked);
  programs.unchecked = memory::plus(programs.unchecked, other.programs.unchecked);
  if (!programs.reasons.empty() && !other.programs.reasons.empty()) programs.reasons += '\n';
  programs.reasons += other.programs.reasons;
  for (Gap& gap : other.programs.gaps) programs.gaps.push_back(std::move(gap));
}

}  // namespace plainfault
