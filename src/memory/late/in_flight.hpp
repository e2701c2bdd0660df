#pragma once

#include <plainfault/memory/first_uses.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace plainfault::memory {

/// The allocations that the launches of one submission said that they use.
class InFlight {
 public:
  explicit InFlight(Ledger& ledger) : ledger_(&ledger), first_uses_(ledger) {}

  void add(const Work& launch, ListView<MemoryHandle> uses);

  /// The ledger's diagnosis, for a submission that ran out of memory.
  [[nodiscard]] Diagnosis diagnose(const Work& work, const DriverCode& driver) {
    return first_uses_.failed(work, driver);
  }

  /// Lines of a report that list the largest, or the ledger's largest if no use was given.
  [[nodiscard]] std::string lines() const;

 private:
  Ledger* ledger_;
  FirstUses first_uses_;
  std::vector<std::uint64_t> handles_;
};

}  // namespace plainfault::memory
