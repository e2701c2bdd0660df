// What streams share when a driver runs short of memory at a submission or a wait.
#pragma once

#include <plainfault/fault/error.hpp>
#include <plainfault/memory/ledger.hpp>

#include <optional>
#include <utility>

namespace plainfault::memory {

/// Calls `submit()`, and again while `is_shortage(status)` and the ledger's owner makes room. Gives
/// the last status. A submission that is refused for memory must have had no effect.
template <class Submit, class IsShortage>
auto submit_making_room(Ledger& ledger, const Work& work, Submit submit, IsShortage is_shortage) {
  auto status = submit();
  while (is_shortage(status) && ledger.make_room(Request::buffer(work.label, 0, work.where))) {
    status = submit();
  }
  return status;
}

/// Ends a synchronize(). Where checks failed too, the report is thrown, since it tells of both.
inline void throw_if_failed(FaultReport report, const std::optional<AllocationError>& shortage) {
  if (shortage && report.faults.empty() && report.damage == nullptr) {
    throw AllocationError(*shortage);
  }
  plainfault::throw_if_failed(std::move(report));
}

}  // namespace plainfault::memory
