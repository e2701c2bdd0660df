// The memory of one device. A Ledger would find each allocation's site by its text, and that alone
// costs a small model 2% of its time. This has the site's number, and gives the same snapshot.
#pragma once

#include <plainfault/memory/snapshot.hpp>

#include <chrono>
#include <deque>

#include "memory/ledger/growth.hpp"
#include "memory/ledger/timeline.hpp"
#include "sites.hpp"

namespace plainfault::python {

struct Held {
  /// The `step` of an allocation that has been given a label, and so is meant to last.
  static constexpr std::uint32_t no_step = ~std::uint32_t{0};

  std::uint64_t address;
  std::uint64_t bytes;
  std::uint32_t site;
  std::uint32_t step;
};

class Device {
 public:
  Device(std::string named, std::uint64_t limit) : name(std::move(named)), limit_(limit) {}

  /// It replaces whatever has that address.
  void allocated(const Held& held);
  void freed(std::uint64_t address) noexcept;
  void describe(std::uint64_t address, DType dtype, const Shape& shape);
  void end_step();

  [[nodiscard]] bool has_room(std::uint64_t more) const noexcept;
  [[nodiscard]] std::optional<Held> find(std::uint64_t address) const noexcept;
  [[nodiscard]] std::vector<Held> held() const;
  [[nodiscard]] MemorySnapshot snapshot(const Sites& sites, std::size_t most_allocations) const;

  const std::string name;
  std::deque<std::uint64_t> levels;  ///< The bytes that were live at the end of each recent step.

 private:
  struct Account {
    Amount live;
    std::uint64_t peaks_seen = 0;
    Amount at_that_peak;  ///< If it has not changed since the latest peak, `live` is the figure.
    std::uint64_t most_bytes = 0;
    std::uint64_t allocations = 0;
    memory::GrowthTracker growth;
  };

  Account& change(std::uint32_t site, std::uint64_t bytes, std::uint64_t count) noexcept;
  [[nodiscard]] double seconds() const noexcept;

  std::uint64_t limit_;
  MemoryTotals totals_;
  std::uint64_t peaks_ = 1;
  bool relabelled_ = false;        ///< Since the latest peak.
  std::vector<Account> accounts_;  ///< By site.
  memory::LiveTable table_;
  memory::Timeline timeline_;
  std::unordered_map<std::uint64_t, std::pair<DType, Shape>> tensors_;  ///< By address.
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace plainfault::python
