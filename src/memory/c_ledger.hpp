#pragma once

#include <plainfault/memory/ledger.h>
#include <plainfault/memory/ledger.hpp>

struct plainfault_ledger : plainfault::Ledger {
  using Ledger::Ledger;
};

namespace plainfault::memory {

inline plainfault_memory_totals c_totals(const MemoryTotals& totals) {
  return {totals.live.bytes, totals.live.count, totals.held.bytes, totals.peak.bytes, {}};
}

/// A NUL follows `message`.
inline plainfault_memory_fault c_fault(const MemoryFault& fault, const char* message) {
  return {message,
          static_cast<plainfault_memory_fault_kind>(fault.kind),
          static_cast<plainfault_verdict>(fault.verdict),
          fault.bytes,
          fault.count,
          fault.seconds};
}

}  // namespace plainfault::memory
