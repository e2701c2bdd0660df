#include "device.hpp"

#include <numeric>

namespace plainfault::python {
namespace {

constexpr std::size_t most_levels = 1 << 16;

// The table has one word for the rest of an allocation, which must not be 0.
constexpr std::uint64_t present = 1, described = 2;

memory::Live packed(const Held& held) {
  const std::uint64_t word = std::uint64_t{held.step} << 32 | held.site << 2 | present;
  return {held.address, held.bytes, static_cast<std::uintptr_t>(word)};
}

Held unpacked(const memory::Live& live) {
  const std::uint64_t word = live.tagged;
  return {live.handle, live.bytes, static_cast<std::uint32_t>(word) >> 2,
          static_cast<std::uint32_t>(word >> 32)};
}

}  // namespace

Device::Account& Device::change(std::uint32_t site, std::uint64_t bytes,
                                std::uint64_t count) noexcept {
  Account& account = accounts_[site];
  if (std::exchange(account.peaks_seen, peaks_) != peaks_) account.at_that_peak = account.live;
  account.growth.touch(totals_.steps, account.live);
  account.live = {account.live.bytes + bytes, account.live.count + count};
  totals_.held = totals_.live = {totals_.live.bytes + bytes, totals_.live.count + count};
  timeline_.note(totals_, [this] { return seconds(); });
  return account;
}

void Device::allocated(const Held& held) {
  if (held.site >= accounts_.size()) accounts_.resize(held.site + 1);
  memory::Live* slot = table_.slot_for(held.address);
  if (slot == nullptr) return;
  const bool is_new = slot->tagged == 0;
  if (!is_new) {
    freed(held.address);
    slot = table_.slot_for(held.address);
  }
  table_.fill(*slot, packed(held));
  Account& account = change(held.site, held.bytes, 1);
  account.most_bytes = std::max(account.most_bytes, account.live.bytes);
  ++account.allocations;
  totals_.allocations += is_new ? 1 : 0;
  // Of peaks that are as high, a later one may have the labels that the first lacked.
  relabelled_ |= !is_new;
  if (totals_.live.bytes + (relabelled_ ? 1 : 0) > totals_.peak.bytes) {
    relabelled_ = false;
    totals_.peak = totals_.live;
    ++peaks_;
  }
}

void Device::freed(std::uint64_t address) noexcept {
  memory::Live* live = table_.find(address);
  if (live == nullptr) return;
  change(unpacked(*live).site, 0 - live->bytes, ~std::uint64_t{0});
  if (live->is(described)) tensors_.erase(address);
  table_.erase(*live);
}

void Device::describe(std::uint64_t address, DType dtype, const Shape& shape) {
  if (memory::Live* live = table_.find(address)) {
    tensors_[address] = {dtype, shape};
    live->tagged |= described;
  }
}

void Device::end_step() {
  ++totals_.steps;
  if (levels.size() == most_levels) levels.pop_front();
  levels.push_back(totals_.live.bytes);
}

bool Device::has_room(std::uint64_t more) const noexcept {
  return limit_ == 0 || more <= memory::minus(limit_, totals_.live.bytes);
}

std::optional<Held> Device::find(std::uint64_t address) const noexcept {
  const memory::Live* live = table_.find(address);
  return live != nullptr ? std::optional(unpacked(*live)) : std::nullopt;
}

std::vector<Held> Device::held() const {
  std::vector<Held> all;
  table_.for_each([&](const memory::Live& live) { all.push_back(unpacked(live)); });
  return all;
}

double Device::seconds() const noexcept {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

MemorySnapshot Device::snapshot(const Sites& sites, std::size_t most_allocations) const {
  MemorySnapshot result;
  result.device.name = name;
  result.device.limits.budget_bytes = limit_;
  result.totals = totals_;
  timeline_.for_each(totals_, seconds(),
                     [&](const auto& each) { result.timeline.push_back(each); });

  const auto at_peak = [&](const Account& each) {
    return each.peaks_seen == peaks_ ? each.at_that_peak : each.live;
  };
  std::vector<std::uint32_t> order(accounts_.size()), place(accounts_.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) {
    return std::pair(accounts_[a].live.bytes, at_peak(accounts_[a]).bytes) >
           std::pair(accounts_[b].live.bytes, at_peak(accounts_[b]).bytes);
  });
  for (const std::uint32_t number : order) {
    const Account& each = accounts_[number];
    if (each.allocations == 0) continue;
    const auto& [label, scope, file, line] = sites[number];
    place[number] = static_cast<std::uint32_t>(result.sites.size());
    result.sites.push_back({label,
                            file,
                            line,
                            scope,
                            {},
                            each.live,
                            at_peak(each),
                            each.most_bytes,
                            each.allocations,
                            each.growth.growth(totals_.steps, each.live)});
  }

  std::vector<Held> largest = held();
  std::sort(largest.begin(), largest.end(), [](const Held& a, const Held& b) {
    return std::tie(b.bytes, a.site, a.address) < std::tie(a.bytes, b.site, b.address);
  });
  largest.resize(std::min(largest.size(), most_allocations));
  for (const Held& each : largest) {
    MemorySnapshot::Allocation& added = result.allocations.emplace_back();
    added = {each.address,   each.bytes, place[each.site], std::get<0>(sites[each.site]),
             DType::unknown, {}};
    if (const auto tensor = tensors_.find(each.address); tensor != tensors_.end()) {
      added.dtype = tensor->second.first;
      added.shape.emplace(tensor->second.second.begin(), tensor->second.second.end());
    }
  }
  return result;
}

}  // namespace plainfault::python
