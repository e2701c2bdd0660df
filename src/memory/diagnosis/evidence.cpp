#include "memory/diagnosis/evidence.hpp"

#include <algorithm>
#include <utility>

namespace plainfault::memory {
namespace {

/// Whether the result is larger than every operand because they were broadcast together.
bool made_by_broadcast(const Request& request) {
  const std::size_t rank = request.shape.rank();
  if (!request.shaped || request.operands.size() < 2) return false;
  for (const TensorView& operand : request.operands) {
    if (operand.shape.rank() > rank ||
        element_count(operand.shape) == element_count(request.shape)) {
      return false;
    }
  }
  for (std::size_t back = 1; back <= rank; ++back) {
    const std::int64_t size = detail::inner_size(request.shape, back);
    bool given = size == 1;
    for (const TensorView& operand : request.operands) {
      const std::int64_t own = detail::inner_size(operand.shape, back);
      if (own != 1 && own != size) return false;
      given |= own == size;
    }
    if (!given) return false;
  }
  return true;
}

void write_operation(const Sink& out, const Request& request) {
  if (request.operation.empty()) return;
  start_line(out, "from");
  FixedText<400> text;
  write_escaped(text, request.operation);
  const std::size_t count = request.operands.size();
  for (std::size_t index = 0; index < count; ++index) {
    const char* joint = index == 0 ? " of " : index + 1 == count ? " and " : ", ";
    format_to(text, "{}{}", {joint, request.operands[index]});
  }
  out.write(text);
  if (made_by_broadcast(request)) out.write(", which broadcast to this shape");
}

void write_padding(const Sink& out, const Request& request) {
  const Texture& texture = request.extents;
  if (texture.kind == TextureKind::none || request.bytes > INT64_MAX) return;
  const auto dense = byte_count(request.dtype, request.shape);
  const auto unpadded = request.shaped && dense ? static_cast<std::uint64_t>(*dense) : unlimited;
  // With no padding, the shape has said all of this.
  if (texture.from_nchw && unpadded == request.bytes) return;
  start_line(out, "texture");
  format_to(out, "{}", {texture.width});
  if (texture.kind != TextureKind::d1) format_to(out, " x {}", {texture.height});
  if (texture.kind == TextureKind::d3) format_to(out, " x {}", {texture.depth});
  out.write(" texels");
  if (texture.kind == TextureKind::array) {
    format_to(out, " in {} slice{}", {texture.depth, texture.depth == 1 ? "" : "s"});
  }
  if (request.bytes == 0) return;  // Some APIs give no size for an image that they refuse.
  format_to(out, ", {}", {bytes_beside(request.bytes, unpadded)});
  if (unpadded < request.bytes) {
    format_to(out, " with padding ({} without)", {bytes_beside(unpadded, request.bytes)});
  }
}

void write_rest(const Sink& out, std::uint64_t count, const char* noun) {
  if (count == 0) return;
  start_line(out, "");
  format_to(out, "and {} more {}{}", {number_text(count), noun, count == 1 ? "" : "s"});
}

void write_plan(const Sink& out, Plan plan) {
  if (plan.empty()) return;
  start_line(out, "plan");
  const std::optional<PlanPeak> peak = plan_peak(plan);
  if (!peak) return out.write("the host has too little memory left to find its peak");
  const bool has_steps = std::any_of(plan.begin(), plan.end(), [](const PlannedTensor& each) {
    return each.first_step != 0 || each.last_step != 0;
  });
  if (has_steps) {
    format_to(out, "peaks at step {}, with {} live in {} of {}",
              {peak->step, bytes_text(peak->bytes), number_text(peak->tensors),
               count_text(plan.size(), "tensor")});
  } else {
    format_to(out, "has {} in {}", {bytes_text(peak->bytes), count_text(plan.size(), "tensor")});
  }
  if (peak->extent > peak->bytes) {
    format_to(out, "; its offsets need {} more", {bytes_text(peak->extent - peak->bytes)});
  }
  const auto largest = largest_live(plan, peak->step);
  for (const PlannedTensor* planned : largest) {
    start_line(out, "");
    write_subject(out, request_of(*planned));
    format_to(out, " {} at offset {}", {bytes_text(planned->bytes), planned->offset});
    if (has_steps) format_to(out, ", steps {} to {}", {planned->first_step, planned->last_step});
  }
  write_rest(out, peak->tensors - largest.size(), "tensor");
}

void write_holder(const Sink& out, const Holder& holder) {
  write_holding(out, holder);
  write_place(out, holder.where, holder.scope, holder.caller);
}

/// Lists the largest holders, and gives their sum.
Amount write_list(const Sink& out, const char* heading, ListView<Holder> holders, bool by_count) {
  Amount listed;
  for (const Holder* holder : largest_holders(holders, by_count)) {
    start_line(out, std::exchange(heading, ""));
    write_holder(out, *holder);
    listed = {plus(listed.bytes, holder->bytes), plus(listed.count, holder->count)};
  }
  return listed;
}

void write_in_use(const Sink& out, const Failure& failure, const Finding& finding) {
  const MemoryLimits& limits = failure.limits;
  const MemoryUse& use = failure.use;
  start_line(out, "in use");
  out.write(bytes_text(use.bytes));
  if (limits.total_bytes != 0) format_to(out, " of {}", {bytes_text(limits.total_bytes)});
  if (limits.budget_bytes != 0) {
    format_to(out, ", with a budget of {}", {bytes_text(limits.budget_bytes)});
  }
  if (failure.late_count != 0) out.write(", counting the new");
  if (use.pool.free_bytes != 0 && finding.verdict != Verdict::fragmented) {
    format_to(out, "; {} of that is free in a pool", {bytes_text(use.pool.free_bytes)});
  }
  if (finding.elsewhere != 0 && finding.verdict != Verdict::held_elsewhere) {
    format_to(out, "; {} more is held elsewhere", {bytes_text(finding.elsewhere)});
  }
}

}  // namespace

Largest<const Holder*, max_listed> largest_holders(ListView<Holder> holders, bool by_count) {
  Largest<const Holder*, max_listed> largest;
  for (const Holder& holder : holders) {
    largest.offer(&holder, by_count ? holder.count : holder.bytes);
  }
  return largest;
}

Largest<const PlannedTensor*, max_listed> largest_live(Plan plan, std::uint64_t step) {
  Largest<const PlannedTensor*, max_listed> largest;
  for (const PlannedTensor& planned : plan) {
    if (planned.first_step <= step && step <= planned.last_step)
      largest.offer(&planned, planned.bytes);
  }
  return largest;
}

Request request_of(const PlannedTensor& planned) {
  Request request = Request::buffer(planned.tensor, planned.bytes, {});
  request.shaped &= request.dtype != DType::unknown || request.own_dtype.name != nullptr ||
                    request.shape.rank() != 0;
  return request;
}

void write_origin(const Sink& out, const Request& request) {
  write_padding(out, request);
  write_operation(out, request);
  write_plan(out, request.plan);
}

void write_first_uses(const Sink& out, const Failure& failure, const Finding& finding) {
  if (failure.late_count != 0 && finding.verdict != Verdict::unknown) {
    start_line(out, "because");
    out.write("the driver takes memory for a buffer at its first use");
  }
  const char* heading = "new";
  for (const LateBuffer& buffer : failure.late_buffers) {
    start_line(out, std::exchange(heading, ""));
    write_subject(out, buffer.request);
    format_to(out, " {}", {bytes_text(buffer.request.bytes)});
    write_place(out, buffer.request.where, buffer.request.scope, buffer.caller);
    const Work& work = buffer.work;
    if (work.action == failure.late->action && work.label == failure.late->label) continue;
    format_to(out, "; first used by {}", {work.action});
    if (!work.label.empty()) {
      out.write(' ');
      write_quoted(out, work.label);
    }
    write_place(out, work.where);
  }
  write_rest(out, failure.late_count - failure.late_buffers.size(), "buffer");
}

void write_holders(const Sink& out, const Failure& failure, const Finding& finding) {
  const MemoryUse& use = failure.use;
  if (finding.verdict == Verdict::fragmented && !use.pool.pins.empty()) {
    start_line(out, "pinned");
    format_to(out, "a segment of {} is kept by", {bytes_text(use.pool.segment_bytes)});
    write_list(out, "", use.pool.pins, false);
  }
  if (use.count == 0 && use.bytes == 0 && finding.verdict <= Verdict::allocation_limit) return;
  write_in_use(out, failure, finding);

  // Freeing will not help here, so the holders are only context.
  if (finding.verdict <= Verdict::allocation_limit || failure.injected != 0) {
    const auto smaller = [](const Holder& a, const Holder& b) { return a.bytes < b.bytes; };
    if (use.holders.empty()) return;
    out.write("; largest: ");
    return write_holding(out, *std::max_element(use.holders.begin(), use.holders.end(), smaller));
  }
  const Amount listed =
      write_list(out, "holders", use.holders, finding.verdict == Verdict::count_limit);
  if (listed.count != 0 && listed.count < failure.live.count) {
    start_line(out, "");
    format_to(out, "and {} in {}",
              {bytes_text(minus(failure.live.bytes, listed.bytes)),
               count_text(failure.live.count - listed.count, "other allocation")});
  }
}

}  // namespace plainfault::memory
