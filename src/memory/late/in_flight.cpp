#include "memory/late/in_flight.hpp"

#include <plainfault/core/format.hpp>

#include <unordered_set>

#include "memory/diagnosis/phrases.hpp"
#include "text/rows.hpp"

namespace plainfault::memory {

void InFlight::add(const Work& launch, ListView<MemoryHandle> uses) {
  first_uses_.add(launch, uses);
  for (const MemoryHandle use : uses) handles_.push_back(use.value);
}

std::string InFlight::lines() const {
  constexpr std::size_t max_shown = 5;
  const std::unordered_set<std::uint64_t> used(handles_.begin(), handles_.end());
  const MemorySnapshot now =
      ledger_->snapshot(used.empty() ? max_shown : ledger_->totals().live.count);

  std::string text;
  std::size_t count = 0;
  for (const MemorySnapshot::Allocation& allocation : now.allocations) {
    if (!used.empty() && used.count(allocation.handle) == 0) continue;
    if (++count > max_shown) continue;
    text::start_line(text, count > 1 ? "" : used.empty() ? "largest" : "uses");
    format_to(text, "\"{}\" ", {allocation.label});
    if (allocation.shape) {
      format_to(text, "{}, ", {tensor_of(allocation)});
    }
    const MemorySnapshot::Site& site = now.sites[allocation.site];
    format_to(text, "{}, at {}:{}", {bytes_text(allocation.bytes).view(), site.file, site.line});
  }
  if (count > max_shown) {
    text::start_line(text, "");
    format_to(text, "and {} more", {count - max_shown});
  }
  text::start_line(text, "in use");
  format_to(
      text, "{} of {}",
      {bytes_text(now.totals.held.bytes).view(), bytes_text(now.device.limits.total_bytes).view()});
  return text;
}

}  // namespace plainfault::memory
