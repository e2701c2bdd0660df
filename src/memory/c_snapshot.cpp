#include <plainfault/memory/snapshot.h>

#include <cstring>
#include <utility>

#include "fault/attempt.hpp"
#include "memory/c_ledger.hpp"

namespace plainfault::memory {
namespace {

plainfault_allocation c_allocation(const MemorySnapshot::Allocation& each) {
  // A shape of rank 0 is still a shape, and an empty vector may have no address.
  static constexpr std::int64_t no_sizes = 0;
  const std::size_t rank = each.shape ? each.shape->size() : 0;
  const bool known = each.own_dtype.empty() && each.dtype != DType::unknown;
  return {each.handle,
          each.bytes,
          static_cast<std::size_t>(each.site),
          each.label.c_str(),
          known ? dtype_name(each.dtype) : each.own_dtype.c_str(),
          rank != 0    ? each.shape->data()
          : each.shape ? &no_sizes
                       : nullptr,
          rank};
}

/// A snapshot, and the C structs that view it.
struct CSnapshot : plainfault_snapshot {
  explicit CSnapshot(MemorySnapshot taken)
      : plainfault_snapshot{}, owned(std::move(taken)), own_totals(c_totals(owned.totals)) {
    for (const auto& each : owned.sites) {
      sites.push_back({each.label.c_str(), each.file.c_str(), each.line, each.scope.c_str(),
                       each.live.bytes, each.live.count, each.at_peak.bytes, each.at_peak.count,
                       each.peak_bytes, each.allocations, each.growth.steps, each.growth.bytes,
                       each.growth.count});
    }
    for (const auto& each : owned.allocations) allocations.push_back(c_allocation(each));
    for (const auto& each : owned.segments) {
      segments.push_back(
          {each.address, each.bytes, each.blocks.bytes, each.blocks.count, each.largest_hole});
    }
    for (const auto& each : owned.timeline) {
      samples.push_back({each.seconds, each.live_bytes, each.high_bytes, each.held_bytes});
    }
    for (const auto& each : owned.faults) faults.push_back(c_fault(each, each.message.c_str()));
    std::memcpy(&own_limits, &owned.device.limits, sizeof owned.device.limits);
    const MemoryTotals& all = owned.totals;
    static_cast<plainfault_snapshot&>(*this) = {owned.device.name.c_str(),
                                                owned.pretending.c_str(),
                                                &own_limits,
                                                &own_totals,
                                                all.held.count,
                                                all.peak.count,
                                                all.allocations,
                                                all.retries,
                                                all.steps,
                                                all.untracked,
                                                sites.size(),
                                                allocations.size(),
                                                segments.size(),
                                                samples.size(),
                                                faults.size()};
  }

  MemorySnapshot owned;
  plainfault_memory_totals own_totals;
  plainfault_memory_limits own_limits{};
  std::vector<plainfault_memory_site> sites;
  std::vector<plainfault_allocation> allocations;
  std::vector<plainfault_segment> segments;
  std::vector<plainfault_memory_sample> samples;
  std::vector<plainfault_memory_fault> faults;
};

template <class Item>
const Item* item_of(const plainfault_snapshot* snapshot, std::vector<Item> CSnapshot::*list,
                    std::size_t index) {
  if (snapshot == nullptr) return nullptr;
  const std::vector<Item>& items = static_cast<const CSnapshot*>(snapshot)->*list;
  return index < items.size() ? &items[index] : nullptr;
}

}  // namespace
}  // namespace plainfault::memory

using plainfault::memory::CSnapshot;
using plainfault::memory::item_of;

const plainfault_snapshot* plainfault_ledger_snapshot(const plainfault_ledger* ledger,
                                                      size_t max_allocations) {
  const CSnapshot* made = nullptr;
  plainfault::detail::attempt([&] { made = new CSnapshot(ledger->snapshot(max_allocations)); });
  return made;
}

const plainfault_memory_site* plainfault_snapshot_site(const plainfault_snapshot* snapshot,
                                                       size_t index) {
  return item_of(snapshot, &CSnapshot::sites, index);
}

const plainfault_allocation* plainfault_snapshot_allocation(const plainfault_snapshot* snapshot,
                                                            size_t index) {
  return item_of(snapshot, &CSnapshot::allocations, index);
}

const plainfault_segment* plainfault_snapshot_segment(const plainfault_snapshot* snapshot,
                                                      size_t index) {
  return item_of(snapshot, &CSnapshot::segments, index);
}

const plainfault_memory_sample* plainfault_snapshot_sample(const plainfault_snapshot* snapshot,
                                                           size_t index) {
  return item_of(snapshot, &CSnapshot::samples, index);
}

const plainfault_memory_fault* plainfault_snapshot_fault(const plainfault_snapshot* snapshot,
                                                         size_t index) {
  return item_of(snapshot, &CSnapshot::faults, index);
}

void plainfault_snapshot_free(const plainfault_snapshot* snapshot) {
  delete static_cast<const CSnapshot*>(snapshot);
}
