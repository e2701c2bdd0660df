// The library's plain structures are dataclasses in Python. This names each one's class and fields.
#pragma once

#include <nanobind/nanobind.h>
#include <plainfault/fault/fault.hpp>
#include <plainfault/record/record.hpp>

#include "record/fields.hpp"

namespace plainfault::python {

/// A DriverCode that owns its text.
struct OwnedDriverCode {
  std::string call;
  std::string name;
  std::int64_t code = 0;

  DriverCode view() const { return {call, name, code}; }
};

/// A Holder that owns its text.
struct OwnedHolder {
  std::string label;
  std::uint64_t bytes = 0;
  std::uint64_t count = 1;
  std::string file;
  std::uint32_t line = 0;
  std::string scope;
  Growth growth;

  Holder view() const { return {label, bytes, count, {file.c_str(), line}, scope, growth}; }
};

template <class T>
struct Mirror : std::false_type {};

#define PF_MIRROR(Type, python_name)                                                      \
  template <>                                                                             \
  struct Mirror<Type> : std::true_type {                                                  \
    static constexpr auto name = nanobind::detail::const_name("plainfault." python_name); \
  }

PF_MIRROR(Amount, "Amount");
PF_MIRROR(AccessBounds, "AccessBounds");
PF_MIRROR(BadElements, "BadElements");
PF_MIRROR(DeviceFailure, "DeviceFailure");
PF_MIRROR(DeviceProfile, "DeviceProfile");
PF_MIRROR(Diagnosis, "Diagnosis");
PF_MIRROR(Fault, "Fault");
PF_MIRROR(FaultReport, "FaultReport");
PF_MIRROR(Frame, "Frame");
PF_MIRROR(Growth, "Growth");
PF_MIRROR(Launch, "Launch");
PF_MIRROR(MemoryEvidence, "MemoryEvidence");
PF_MIRROR(MemoryEvidence::Fit, "MemoryEvidence.Fit");
PF_MIRROR(MemoryEvidence::Item, "MemoryEvidence.Item");
PF_MIRROR(MemoryEvidence::NewBuffer, "MemoryEvidence.NewBuffer");
PF_MIRROR(MemoryEvidence::Passed, "MemoryEvidence.Passed");
PF_MIRROR(MemoryEvidence::Planned, "MemoryEvidence.Planned");
PF_MIRROR(MemoryLimits, "MemoryLimits");
PF_MIRROR(MemorySnapshot, "MemorySnapshot");
PF_MIRROR(MemorySnapshot::Allocation, "MemorySnapshot.Allocation");
PF_MIRROR(MemorySnapshot::Fault, "MemorySnapshot.Fault");
PF_MIRROR(MemorySnapshot::Sample, "MemorySnapshot.Sample");
PF_MIRROR(MemorySnapshot::Segment, "MemorySnapshot.Segment");
PF_MIRROR(MemorySnapshot::Site, "MemorySnapshot.Site");
PF_MIRROR(MemoryTotals, "MemoryTotals");
PF_MIRROR(NotFinite, "NotFinite");
PF_MIRROR(NotFinite::Input, "NotFinite.Input");
PF_MIRROR(OwnedDriverCode, "DriverCode");
PF_MIRROR(OwnedHolder, "Holder");
PF_MIRROR(PlanPeak, "PlanPeak");
PF_MIRROR(PoolUse, "PoolUse");
PF_MIRROR(Record, "Record");
PF_MIRROR(Record::Gap, "Record.Gap");
PF_MIRROR(Record::Programs, "Record.Programs");
PF_MIRROR(RecordedFault, "RecordedFault");
PF_MIRROR(RecordedLedger, "RecordedLedger");
PF_MIRROR(RecordedProcess, "RecordedProcess");
PF_MIRROR(RecordedRun, "RecordedRun");
PF_MIRROR(Stoppage, "Stoppage");
PF_MIRROR(Stoppage::Argument, "Stoppage.Argument");
PF_MIRROR(Stoppage::Work, "Stoppage.Work");

#undef PF_MIRROR

/// Calls `field(name, member)` for each member. What a record stores has the record's names.
template <class Field, class T>
void each_field(Field& field, T& value) {
  if constexpr (std::is_same_v<T, FaultReport>) {
    PF_FIELD(faults), PF_FIELD(dropped), PF_FIELD(dropped_is_exact), PF_FIELD(skipped);
    PF_FIELD(damage), PF_FIELD(device_failure);
  } else if constexpr (std::is_same_v<T, OwnedDriverCode>) {
    PF_FIELD(call), PF_FIELD(name), PF_FIELD(code);
  } else if constexpr (std::is_same_v<T, OwnedHolder>) {
    PF_FIELD(label), PF_FIELD(bytes), PF_FIELD(count), PF_FIELD(file), PF_FIELD(line);
    PF_FIELD(scope), PF_FIELD(growth);
  } else if constexpr (std::is_same_v<T, PoolUse>) {
    PF_FIELD(free_bytes), PF_FIELD(largest_hole), PF_FIELD(empty_bytes);
  } else if constexpr (std::is_same_v<T, Diagnosis>) {
    PF_FIELD(verdict), PF_FIELD(bytes), PF_FIELD(limit), PF_FIELD(shortfall);
    PF_FIELD(driver_code), PF_FIELD(message);
    auto evidence = value.evidence();
    field("evidence", evidence);
  } else if constexpr (std::is_same_v<T, MemorySnapshot::Fault>) {
    PF_FIELD(kind), PF_FIELD(verdict), PF_FIELD(bytes), PF_FIELD(count), PF_FIELD(seconds);
    PF_FIELD(message), PF_FIELD(evidence);
  } else if constexpr (std::is_same_v<T, MemorySnapshot>) {
    PF_FIELD(device), PF_FIELD(pretending), PF_FIELD(totals), PF_FIELD(sites);
    PF_FIELD(allocations), PF_FIELD(segments), PF_FIELD(timeline), PF_FIELD(faults);
  } else if constexpr (std::is_same_v<T, Record>) {
    PF_FIELD(faults), PF_FIELD(programs), PF_FIELD(ledgers), PF_FIELD(runs);
  } else {
    record::fields(field, value);
  }
}

}  // namespace plainfault::python
