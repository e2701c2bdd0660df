#include "memory/diagnosis/verdict.hpp"

#include <algorithm>
#include <array>

namespace plainfault {
namespace memory {
namespace {

constexpr std::uint64_t min_growing_steps = 3;

SizeFault size_fault(const Request& request) {
  const bool typed = dtype_bits(request.dtype) != 0;
  std::optional<std::int64_t> dense;
  if (request.shaped) {
    const auto negative = [](std::int64_t size) { return size < 0; };
    if (std::any_of(request.shape.begin(), request.shape.end(), negative)) {
      return SizeFault::negative_axis;
    }
    dense = byte_count(request.dtype, request.shape);
    if (!dense && (typed || !element_count(request.shape))) return SizeFault::overflow;
  }
  const Texture& extents = request.extents;
  const bool texture = extents.kind != TextureKind::none;
  if (request.bytes == Request::invalid_size) {
    if (!typed && (request.shaped || texture)) return SizeFault::no_dtype;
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
};

std::array<Bound, 3> bounds_of(const Texture& texture, const MemoryLimits& limits) {
  const auto bounds = [&](std::uint64_t width, std::uint64_t height, Side third,
                          std::uint64_t depth) {
    return std::array<Bound, 3>{{{Side::width, texture.width, width},
                                 {Side::height, texture.height, height},
                                 {third, texture.depth, depth}}};
  };
  switch (texture.kind) {
    case TextureKind::d1:
      return bounds(limits.max_1d_width, 1, Side::depth, 1);
    case TextureKind::d2:
      return bounds(limits.max_2d_width, limits.max_2d_height, Side::depth, 1);
    case TextureKind::d3:
      return bounds(limits.max_3d_width, limits.max_3d_height, Side::depth, limits.max_3d_depth);
    default:
      return bounds(limits.max_2d_width, limits.max_2d_height, Side::slices, limits.max_slices);
  }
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
  const auto dense = byte_count(request.dtype, request.shape);
  if (!dense) return std::nullopt;
  return static_cast<std::uint64_t>(*dense);
}

Finding judge_request(const Request& request, const MemoryLimits& limits) {
  Finding finding;
  finding.size_fault = size_fault(request);
  if (finding.size_fault != SizeFault::none) return decide(finding, Verdict::bad_size, 0, 0);
  if (request.extents.kind != TextureKind::none) {
    for (const Bound& bound : bounds_of(request.extents, limits)) {
      if (!past(bound.size, bound.limit)) continue;
      finding.side = bound.side;
      return decide(finding, Verdict::dimension_limit, bound.limit, bound.size - bound.limit);
    }
  }
  const std::uint64_t bytes = request.bytes;
  if (past(bytes, limits.total_bytes)) {
    return decide(finding, Verdict::never_fits, limits.total_bytes, bytes - limits.total_bytes);
  }
  if (past(bytes, limits.max_allocation_bytes)) {
    return decide(finding, Verdict::allocation_limit, limits.max_allocation_bytes,
                  bytes - limits.max_allocation_bytes);
  }
  return finding;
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
