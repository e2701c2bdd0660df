// The ledger's bookkeeping.
#include "memory/ledger/ledger_state.hpp"

namespace plainfault {
namespace memory {
namespace {

void increase(Amount& amount, std::uint64_t bytes) {
  amount.bytes += bytes;
  ++amount.count;
}

void decrease(Amount& amount, std::uint64_t bytes) {
  amount.bytes -= bytes;
  --amount.count;
}

inline void before_change(LedgerSite& site, const LedgerState& state) {
  if (site.peaks_seen != state.peaks) {
    site.peaks_seen = state.peaks;
    site.before_change = site.live;
  }
  site.growth.touch(state.totals.steps, site.live);
}

void note_event(LedgerState& state) {
  state.timeline.note(state.totals, [&] { return state.seconds(); });
}

inline void note_peak(LedgerState& state) {
  state.totals.peak = state.totals.live;
  ++state.peaks;
}

/// Counts an allocation at its site.
PF_DETAIL_INLINE void credit(LedgerState& state, Description& description, std::uint64_t bytes) {
  ++description.live;
  LedgerSite& site = *description.site;
  before_change(site, state);
  increase(site.live, bytes);
  site.peak_bytes = std::max(site.peak_bytes, site.live.bytes);
  ++site.allocations;
}

/// Takes an allocation out of every total. The caller takes it out of the table.
PF_DETAIL_INLINE void deduct(LedgerState& state, const Live& live) {
  Description& description = *live.description();
  --description.live;
  LedgerSite& site = *description.site;
  before_change(site, state);
  decrease(site.live, live.bytes);
  decrease(
      live.is(Live::pooled) ? state.segments.containing(live.handle)->blocks : state.totals.held,
      live.bytes);
  decrease(state.totals.live, live.bytes);
  state.recent_frees[state.frees++ % state.recent_frees.size()] = {live.handle, live.bytes, &site,
                                                                   state.sites.generation()};
  note_event(state);
}

void remove_segment(LedgerState& state, const Segments::Segment& segment) {
  if (segment.blocks.count != 0) {
    state.table.erase_if([&](const Live& live) {
      const bool inside =
          live.is(Live::pooled) && state.segments.containing(live.handle) == &segment;
      if (inside) deduct(state, live);
      return inside;
    });
  }
  decrease(state.totals.held, segment.bytes);
  state.segments.erase(segment);
  ++state.frees;
  note_event(state);
}

PF_DETAIL_COLD FreeResult free_unknown(LedgerState& state, Lock& lock, std::uint64_t handle) {
  if (state.totals.untracked != 0) {
    --state.totals.untracked;
    return FreeResult::freed;
  }
  const std::size_t kept = state.recent_frees.size();
  for (std::size_t age = 1; age <= kept; ++age) {
    const RecentFree& recent = state.recent_frees[(state.frees - age) % kept];
    if (recent.site == nullptr || recent.handle != handle) continue;
    const bool known = recent.generation == state.sites.generation();
    state.report_misuse(lock, MemoryFaultKind::double_free, handle, recent.bytes,
                        known ? recent.site : nullptr);
    return FreeResult::double_free;
  }
  state.report_misuse(lock, MemoryFaultKind::unknown_free, handle, 0, nullptr);
  return FreeResult::unknown_free;
}

}  // namespace

LedgerState::LedgerState(DeviceProfile profile, Ledger::Options given)
    : device(std::move(profile)), options(std::move(given)) {
  update_limits();
}

double LedgerState::seconds() const {
  if (replaying.clock) return replaying.clock();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void LedgerState::add(std::uint64_t handle, std::uint64_t bytes, const Request& request,
                      bool reserved) {
  const Origin origin(request, tracer.load(std::memory_order_acquire));
  Lock lock(mutex);
  Live* slot = table.slot_for(handle);
  while (PF_DETAIL_UNLIKELY(slot != nullptr && slot->tagged != 0)) {
    const Live stale = *slot;
    deduct(*this, stale);
    table.erase(*slot);
    report_misuse(lock, MemoryFaultKind::missed_free, handle, stale.bytes,
                  stale.description()->site);
    lock.lock();
    slot = table.slot_for(handle);
  }
  if (reserved) decrease(in_progress, request.bytes);
  ++totals.allocations;
  if (PF_DETAIL_UNLIKELY(making_room.load(std::memory_order_relaxed) != 0)) {
    if (InCallback* callback = InCallback::find(&making_room)) ++callback->allocations;
  }
  if (PF_DETAIL_UNLIKELY(slot == nullptr)) {
    ++totals.untracked;
    return;
  }

  Description& description = sites.describe(origin, peaks);
  Segments::Segment* segment = segments.containing(handle);
  const auto address = reinterpret_cast<std::uintptr_t>(&description);
  table.fill(*slot, {handle, bytes, address | (segment != nullptr ? Live::pooled : 0)});
  credit(*this, description, bytes);
  increase(segment != nullptr ? segment->blocks : totals.held, bytes);
  increase(totals.live, bytes);
  if (totals.live.bytes > totals.peak.bytes) note_peak(*this);
  note_event(*this);
}

}  // namespace memory

using memory::Lock;

Ledger::Ledger(DeviceProfile device, Options options)
    : state_(std::make_unique<State>(std::move(device), std::move(options))) {}

Ledger::~Ledger() = default;

void Ledger::allocated(MemoryHandle handle, const Request& request) noexcept {
  // Such a size was not worked out, and would wrap every total.
  state_->add(handle.value, request.bytes <= INT64_MAX ? request.bytes : 0, request, false);
}

FreeResult Ledger::freed(MemoryHandle handle) noexcept {
  Lock lock(state_->mutex);
  memory::Live* live = state_->table.find(handle.value);
  if (live == nullptr) return memory::free_unknown(*state_, lock, handle.value);
  memory::deduct(*state_, *live);
  state_->table.erase(*live);
  return FreeResult::freed;
}

bool Ledger::rename(MemoryHandle handle, std::string_view label) noexcept {
  using memory::Live;
  memory::LedgerState& state = *state_;
  const Lock lock(state.mutex);
  Live* live = state.table.find(handle.value);
  if (live == nullptr) return false;
  memory::Description& before = *live->description();
  memory::LedgerSite& from = *before.site;
  Request request = Request::buffer(before.tensor(label), live->bytes, from.where);
  request.shaped = before.shaped;
  request.stack = from.stack;
  memory::Description& after = state.sites.describe({request, from.scope, nullptr}, state.peaks);

  memory::before_change(from, state);
  memory::decrease(from.live, live->bytes);
  --from.allocations;
  --before.live;
  memory::credit(state, after, live->bytes);
  live->tagged =
      reinterpret_cast<std::uintptr_t>(&after) | (live->tagged & (Live::pooled | Live::used));
  // If this moment is the peak, then the peak has the new name too.
  if (state.totals.live.bytes == state.totals.peak.bytes) memory::note_peak(state);
  return true;
}

void Ledger::segment_allocated(MemoryHandle address, std::uint64_t bytes) noexcept {
  Lock lock(state_->mutex);
  while (const auto* overlapped = state_->segments.overlapping(address.value, bytes)) {
    const auto stale = *overlapped;
    memory::remove_segment(*state_, *overlapped);
    state_->report_misuse(lock, MemoryFaultKind::missed_free, stale.address, stale.bytes, nullptr);
    lock.lock();
  }
  if (!state_->segments.insert(address.value, bytes)) {
    ++state_->totals.untracked;
    return;
  }
  memory::increase(state_->totals.held, bytes);
  memory::note_event(*state_);
}

FreeResult Ledger::segment_freed(MemoryHandle address) noexcept {
  Lock lock(state_->mutex);
  const auto* segment = state_->segments.containing(address.value);
  if (segment == nullptr || segment->address != address.value) {
    return memory::free_unknown(*state_, lock, address.value);
  }
  memory::remove_segment(*state_, *segment);
  return FreeResult::freed;
}

void Ledger::retrying() noexcept {
  const Lock lock(state_->mutex);
  ++state_->totals.retries;
}

void Ledger::next_step() noexcept {
  const Lock lock(state_->mutex);
  ++state_->totals.steps;
}

bool Ledger::first_use(MemoryHandle handle) noexcept {
  const Lock lock(state_->mutex);
  memory::Live* live = state_->table.find(handle.value);
  if (live == nullptr || live->is(memory::Live::used)) return false;
  live->tagged |= memory::Live::used;
  return true;
}

void Ledger::trace_stacks(const StackTracer* tracer) noexcept { state_->tracer = tracer; }

MemoryTotals Ledger::totals() const noexcept {
  const Lock lock(state_->mutex);
  return state_->totals;
}

}  // namespace plainfault
