#include "memory/diagnosis/verdict.hpp"

#include <algorithm>
#include <array>

namespace plainfault {
namespace memory {
namespace {

constexpr std::uint64_t min_growing_steps = 3;

SizeFault size_fault(const Request& request) {
  const bool typed = dtype_bits(request.dtype) != 0 || detail::has_blocks(request.own_dtype);
  std::optional<std::int64_t> dense;
  if (request.shaped) {
    const auto negative = [](std::int64_t size) { return size < 0; };
    if (std::any_of(request.shape.begin(), request.shape.end(), negative)) {
      return SizeFault::negative_axis;
    }
    dense = byte_count(request.tensor());
    if (!dense && (typed || !element_count(request.shape))) return SizeFault::overflow;
  }
  const Texture& extents = request.extents;
  const bool texture = extents.kind != TextureKind::none;
  if (request.bytes == Request::invalid_size) {
    const bool sized = texture ? dtype_bits(request.dtype) != 0 : typed;
    if (!sized && (request.shaped || texture)) return SizeFault::no_dtype;
    if (texture || (typed && !request.shaped)) return SizeFault::overflow;
  }
  if (request.bytes > INT64_MAX) return SizeFault::negative;
  if (texture && std::min({extents.width, extents.height, extents.depth}) == 0) {
    return SizeFault::empty_texture;
  }
  if (dense && request.bytes < static_cast<std::uint64_t>(*dense)) return SizeFault::too_small;
  return SizeFault::none;
}

struct Bound {
  Side side;
  std::uint64_t size;
  std::uint64_t limit;
  const char* name;
};

std::array<Bound, 3> bounds_of(const Texture& texture, const MemoryLimits& limits) {
  // A texture has one texel along a side that its kind lacks.
  std::array<Bound, 3> bounds = {
      {{Side::width, texture.width, limits.max_2d_width, "max_2d_width"},
       {Side::height, texture.height, limits.max_2d_height, "max_2d_height"},
       {Side::depth, texture.depth, 1, "depth"}}};
  if (texture.kind == TextureKind::d1) {
    bounds[0] = {Side::width, texture.width, limits.max_1d_width, "max_1d_width"};
    bounds[1] = {Side::height, texture.height, 1, "height"};
  } else if (texture.kind == TextureKind::d3) {
    bounds = {{{Side::width, texture.width, limits.max_3d_width, "max_3d_width"},
               {Side::height, texture.height, limits.max_3d_height, "max_3d_height"},
               {Side::depth, texture.depth, limits.max_3d_depth, "max_3d_depth"}}};
  } else if (texture.kind != TextureKind::d2) {
    bounds[2] = {Side::slices, texture.depth, limits.max_slices, "max_slices"};
  }
  return bounds;
}

/// Notes a limit, if `needed` is past it.
void note(PassedLimits& passed, Verdict verdict, const char* name, std::uint64_t needed,
          std::uint64_t limit, Side side = {}) {
  if (!past(needed, limit)) return;
  Finding& finding = passed.findings[passed.count++];
  finding = {verdict, limit, needed - limit, SizeFault::none, side};
  finding.limit_name = name;
}

Finding& decide(Finding& finding, Verdict verdict, std::uint64_t limit, std::uint64_t shortfall) {
  finding.verdict = verdict;
  finding.limit = limit;
  finding.shortfall = shortfall;
  return finding;
}

/// The holder that has gained most, if it has gained enough to matter: the request would have been
/// met without that gain, and the gain is a tenth of all that is held.
const Holder* growing_holder(ListView<Holder> holders, std::uint64_t Growth::*gain,
                             std::uint64_t shortfall, std::uint64_t held) {
  const Holder* most = nullptr;
  for (const Holder& holder : holders) {
    if (holder.growth.steps < min_growing_steps) continue;
    if (most == nullptr || holder.growth.*gain > most->growth.*gain) most = &holder;
  }
  return most != nullptr && most->growth.*gain >= std::max(shortfall, held / 10) ? most : nullptr;
}

}  // namespace

std::optional<std::uint64_t> shape_bytes(const Request& request) {
  if (!request.shaped) return std::nullopt;
  if (request.extents.from_nchw) return texture_bytes(request.extents, request.dtype);
  const auto dense = byte_count(request.tensor());
  if (!dense) return std::nullopt;
  return static_cast<std::uint64_t>(*dense);
}

Finding judge_request(const Request& request, const MemoryLimits& limits) {
  Finding finding;
  finding.size_fault = size_fault(request);
  if (finding.size_fault != SizeFault::none) return decide(finding, Verdict::bad_size, 0, 0);
  const PassedLimits passed = passed_alone(request, limits);
  return passed.count != 0 ? passed.findings[0] : finding;
}

PassedLimits passed_alone(const Request& request, const MemoryLimits& limits) {
  PassedLimits passed;
  if (request.extents.kind != TextureKind::none) {
    for (const Bound& bound : bounds_of(request.extents, limits)) {
      note(passed, Verdict::dimension_limit, bound.name, bound.size, bound.limit, bound.side);
    }
  }
  note(passed, Verdict::never_fits, "total_bytes", request.bytes, limits.total_bytes);
  note(passed, Verdict::allocation_limit, "max_allocation_bytes", request.bytes,
       limits.max_allocation_bytes);
  return passed;
}

PassedLimits also_passed(const Failure& failure, const Finding& finding) {
  if (finding.verdict == Verdict::bad_size || finding.verdict == Verdict::unknown ||
      finding.verdict == Verdict::fragmented || failure.injected != 0 || failure.late != nullptr) {
    return {};
  }
  const MemoryLimits& limits = failure.limits;
  const MemoryUse& use = failure.use;
  const std::uint64_t wanted = failure.request.bytes;
  PassedLimits all = passed_alone(failure.request, limits);
  note(all, Verdict::count_limit, "max_allocations", plus(use.count, 1), limits.max_allocations);
  if (wanted != 0) {
    note(all, Verdict::budget, "budget_bytes", plus(use.bytes, wanted), limits.budget_bytes);
  }
  if (!past(wanted, limits.total_bytes) && wanted > use.pool.largest_hole) {
    note(all, Verdict::full, "total_bytes", plus(use.bytes, wanted), limits.total_bytes);
  }
  // These two verdicts name a cause, and their limit is the budget or the total.
  const bool by_cause =
      finding.verdict == Verdict::growing || finding.verdict == Verdict::held_elsewhere;
  PassedLimits others;
  for (const Finding& each : all.list()) {
    const bool said = by_cause ? each.limit == finding.limit
                               : each.verdict == finding.verdict && each.side == finding.side;
    if (!said) others.findings[others.count++] = each;
  }
  return others;
}

Finding judge(const Failure& failure) {
  const MemoryLimits& limits = failure.limits;
  const MemoryUse& use = failure.use;
  const std::uint64_t wanted = failure.request.bytes;
  const std::uint64_t held = failure.late != nullptr ? minus(use.bytes, wanted) : use.bytes;
  const std::uint64_t budget_left = left_of(limits.budget_bytes, held);
  const std::uint64_t device_left =
      std::min(left_of(limits.total_bytes, held), use.device_free.value_or(unlimited));

  Finding finding = judge_request(failure.request, limits);
  finding.room = std::min(budget_left, device_left);
  if (use.device_free) {
    finding.elsewhere =
        minus(std::max(limits.total_bytes, failure.real_total), plus(*use.device_free, held));
  }
  if (failure.injected != 0) return decide(finding, Verdict::budget, 0, 0);
  if (finding.verdict != Verdict::unknown) return finding;
  const bool is_buffer =
      failure.late == nullptr && failure.request.extents.kind == TextureKind::none;
  if (failure.refuses_empty && wanted == 0 && is_buffer) {
    finding.size_fault = SizeFault::empty_buffer;
    return decide(finding, Verdict::bad_size, 0, 0);
  }

  if (past(plus(use.count, 1), limits.max_allocations)) {
    decide(finding, Verdict::count_limit, limits.max_allocations,
           plus(use.count, 1) - limits.max_allocations);
    finding.growing = growing_holder(use.holders, &Growth::count, finding.shortfall, use.count);
    return finding;
  }

  finding.outside = finding.room == unlimited ? 0 : finding.room;
  // The buffers of a late failure already have their places, and are not one piece.
  const PoolUse pool = failure.late != nullptr ? PoolUse{} : use.pool;
  const std::uint64_t hole = std::max(pool.largest_hole, finding.outside);
  if (hole < wanted && wanted <= plus(pool.free_bytes, finding.outside)) {
    finding.maybe_fragmented = failure.holes_unknown;
    if (finding.maybe_fragmented) return finding;
    finding.room = hole;
    return decide(finding, Verdict::fragmented, hole, wanted - hole);
  }
  // With room outside the pool, or a hole inside it, nothing shows that memory is short.
  const bool capped = wanted > budget_left;
  if (!capped && wanted <= std::max(finding.room, pool.largest_hole)) return finding;

  const std::uint64_t past_budget = short_of(limits.budget_bytes, held, wanted);
  const std::uint64_t shortfall =
      std::max({wanted - finding.room, past_budget, short_of(limits.total_bytes, held, wanted)});
  finding.growing = growing_holder(use.holders, &Growth::bytes, shortfall, held);
  if (finding.growing != nullptr) {
    const std::uint64_t limit =
        budget_left <= device_left ? limits.budget_bytes : limits.total_bytes;
    return decide(finding, Verdict::growing, limit, shortfall);
  }
  if (capped) return decide(finding, Verdict::budget, limits.budget_bytes, past_budget);
  if (finding.elsewhere > held) {
    return decide(finding, Verdict::held_elsewhere, limits.total_bytes, shortfall);
  }
  // With no total, the holders are to blame only if freeing theirs would be enough.
  if (limits.total_bytes != 0 || shortfall <= held) {
    return decide(finding, Verdict::full, limits.total_bytes, shortfall);
  }
  finding.shortfall = shortfall;
  return finding;
}

}  // namespace memory

const char* verdict_name(Verdict verdict) noexcept {
  constexpr const char* names[] = {
      "bad_size",   "dimension_limit", "never_fits", "allocation_limit", "count_limit",
      "fragmented", "growing",         "budget",     "held_elsewhere",   "full",
      "unknown"};
  return names[static_cast<std::size_t>(std::min(verdict, Verdict::unknown))];
}

bool within_limits(const Request& request, const MemoryLimits& limits) noexcept {
  if (memory::plainly_fits(request, limits)) return true;
  return memory::judge_request(request, limits).verdict == Verdict::unknown;
}

}  // namespace plainfault
