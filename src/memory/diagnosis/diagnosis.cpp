// Words the cause of a failure, and puts the message together.
#include <algorithm>

#include "memory/diagnosis/evidence.hpp"
#include "memory/diagnosis/packing.hpp"

namespace plainfault {
namespace memory {
namespace {

constexpr const char* no_help = "freeing memory will not help";
constexpr std::size_t max_frames_shown = 8;

void write_too_small(const Sink& out, const Request& request) {
  const auto needed = static_cast<std::uint64_t>(*byte_count(request.tensor()));
  format_to(out, "it was requested as {}, and its shape needs {}",
            {bytes_beside(request.bytes, needed), bytes_beside(needed, request.bytes)});
  if (needed > UINT32_MAX && request.bytes == (needed & UINT32_MAX)) {
    start_line(out, "because");
    format_to(out, "{} wrapped at 32 bits is {}",
              {count_text(needed, "byte"), number_text(request.bytes)});
  }
}

void write_negative(const Sink& out, const Request& request) {
  format_to(out, "its size of {} bytes is -{} as a signed number",
            {request.bytes, number_text(0 - request.bytes)});
  const auto needed = shape_bytes(request);
  if (needed && (*needed & UINT32_MAX) == (request.bytes & UINT32_MAX)) {
    start_line(out, "because");
    format_to(out, "its shape needs {}, which overflows a signed 32-bit number",
              {bytes_text(*needed)});
  }
}

void write_bad_size(const Sink& out, const Request& request, SizeFault fault) {
  switch (fault) {
    case SizeFault::negative_axis: {
      const auto* size = std::find_if(request.shape.begin(), request.shape.end(),
                                      [](std::int64_t each) { return each < 0; });
      return format_to(out, "axis {} has the negative size {}",
                       {size - request.shape.begin(), *size});
    }
    case SizeFault::no_dtype:
      return out.write("it has neither a dtype nor a size in bytes");
    case SizeFault::overflow:
      return out.write("its size overflows a signed 64-bit number");
    case SizeFault::empty_texture:
      return out.write("a texture cannot have a side of 0");
    case SizeFault::empty_buffer:
      return out.write("its size is 0 bytes");
    case SizeFault::too_small:
      return write_too_small(out, request);
    default:
      return write_negative(out, request);
  }
}

void write_side_limit(const Sink& out, const Finding& finding) {
  constexpr const char* needs[] = {"a texture {} wide", "a texture {} high", "a texture {} deep",
                                   "{} texture slices"};
  out.write("it needs ");
  format_to(out, needs[static_cast<std::size_t>(finding.side)],
            {finding.limit + finding.shortfall});
  format_to(out, ", and the device allows {}", {finding.limit});
}

void write_count_limit(const Sink& out, const Finding& finding) {
  format_to(out, "it would be allocation {}, and the device allows {} at a time",
            {number_text(finding.limit + finding.shortfall), number_text(finding.limit)});
}

void write_dimension(const Sink& out, const Request& request, const Finding& finding) {
  constexpr const char* formulas[] = {"width = W", "height = H", "depth = N x ceil(C / 4)",
                                      "slices = N x ceil(C / 4)"};
  const auto side = static_cast<std::size_t>(finding.side);
  const std::uint64_t size = finding.limit + finding.shortfall;
  write_side_limit(out, finding);
  start_line(out, "because");
  if (request.extents.from_nchw && request.shaped) {
    out.write(formulas[side]);
    if (finding.side >= Side::depth) {
      const auto channels = static_cast<std::uint64_t>(detail::inner_size(request.shape, 3));
      const std::uint64_t each = std::max<std::uint64_t>((channels + 3) / 4, 1);
      format_to(out, " = {} x {}", {size / each, each});
    }
  } else {
    format_to(out, "that is {} too many", {finding.shortfall});
  }
  format_to(out, "; {}", {no_help});
}

void write_growing(const Sink& out, const Holder& holder, bool by_count) {
  if (holder.label.empty()) {
    out.write("one site");
  } else {
    write_quoted(out, holder.label);
  }
  out.write(" has grown by ");
  write_growth(out, holder.growth, by_count);
  write_place(out, holder.where, holder.scope, holder.caller);
}

void write_fragmented(const Sink& out, const Failure& failure, const Finding& finding) {
  const PoolUse& pool = failure.use.pool;
  const std::uint64_t wanted = failure.request.bytes;
  format_to(
      out, "it needs {} in one piece; {} is free, but the largest hole is {}",
      {bytes_beside(wanted, finding.limit), bytes_text(plus(pool.free_bytes, finding.outside)),
       bytes_beside(finding.limit, wanted)});
  start_line(out, "because");
  format_to(out, "{} of that is inside a pool's segments", {bytes_text(pool.free_bytes)});
  if (pool.empty_bytes != 0 && plus(pool.empty_bytes, finding.outside) >= wanted) {
    format_to(out, "; releasing the empty ones, {}, would make room",
              {bytes_text(pool.empty_bytes)});
  }
}

void write_unknown(const Sink& out, const Failure& failure, const Finding& finding) {
  const bool nothing_new = failure.late != nullptr && failure.late_count == 0;
  if (!nothing_new) format_to(out, "it needs {}, and ", {bytes_text(failure.request.bytes)});
  out.write("the cause is unknown");
  start_line(out, "because");
  if (finding.maybe_fragmented) {
    return out.write("the host has too little memory left to find the holes in a pool");
  }
  if (finding.shortfall != 0) {
    out.write("the device's total is not known");
  } else {
    out.write(nothing_new ? "no buffer is known to be new to the device"
                          : "it is past no known limit");
  }
  if (const auto free = failure.use.device_free) {
    format_to(out, ", and the driver reports {} free", {bytes_text(*free)});
  } else {
    out.write(", and there is no figure for free memory");
  }
}

/// The verdicts whose limit is a number of bytes.
void write_byte_limit(const Sink& out, const Failure& failure, const Finding& finding) {
  const std::uint64_t wanted = failure.request.bytes;
  const std::uint64_t left = minus(wanted, finding.shortfall);
  const Phrase left_text = bytes_beside(left, wanted);
  const auto limit = bytes_text(finding.limit);
  format_to(out, "it needs {}, and ", {bytes_beside(wanted, left)});
  switch (finding.verdict) {
    case Verdict::never_fits:
      format_to(out, "the device has {} in all", {left_text});
      break;
    case Verdict::allocation_limit:
      format_to(out, "the device allows {} in one allocation", {left_text});
      break;
    case Verdict::growing:
      write_growing(out, *finding.growing, false);
      break;
    case Verdict::budget:
      format_to(out, "the budget of {} has {} left", {limit, left_text});
      break;
    case Verdict::held_elsewhere:
      format_to(out, "only {} is free: {} of the device is held elsewhere",
                {left_text, bytes_text(finding.elsewhere)});
      start_line(out, "because");
      out.write("another process, or an allocator that this ledger does not see, has that memory");
      break;
    default:
      format_to(out, "other allocations leave {}", {left_text});
      if (finding.limit != 0) format_to(out, " of {}", {limit});
  }
}

void write_shortage(const Sink& out, const Failure& failure, const Finding& finding) {
  const std::uint64_t wanted = failure.request.bytes;
  write_byte_limit(out, failure, finding);
  start_line(out, "short");
  format_to(out, "by {}", {bytes_text(finding.shortfall)});
  if (finding.limit != 0 && wanted > finding.limit) return format_to(out, "; {}", {no_help});
  out.write(", for this request alone");
}

void write_cause(const Sink& out, const Failure& failure, const Finding& finding) {
  if (failure.injected != 0) {
    return format_to(out, "allocation number {} was set to fail", {failure.injected});
  }
  switch (finding.verdict) {
    case Verdict::bad_size:
      return write_bad_size(out, failure.request, finding.size_fault);
    case Verdict::dimension_limit:
      return write_dimension(out, failure.request, finding);
    case Verdict::count_limit:
      write_count_limit(out, finding);
      if (finding.growing == nullptr) return;
      start_line(out, "because");
      return write_growing(out, *finding.growing, true);
    case Verdict::fragmented:
      return write_fragmented(out, failure, finding);
    case Verdict::unknown:
      return write_unknown(out, failure, finding);
    default:
      return write_shortage(out, failure, finding);
  }
}

void write_other_limits(const Sink& out, const Failure& failure, const Finding& finding) {
  const PassedLimits others = also_passed(failure, finding);
  for (const Finding& other : others.list()) {
    start_line(out, &other == others.findings ? "also" : "");
    if (other.verdict == Verdict::dimension_limit) {
      write_side_limit(out, other);
    } else if (other.verdict == Verdict::count_limit) {
      write_count_limit(out, other);
    } else {
      write_byte_limit(out, failure, other);
    }
  }
}

void write_context(const Sink& out, const Failure& failure) {
  FixedText<511> place;
  write_place(place, failure.request.where, failure.request.scope);
  if (place.size() != 0) {
    // It starts ", at " or ", in ", and that word is the heading.
    start_line(out, place.view().substr(2, 2));
    out.write(place.view().substr(5));
  }
  if (!failure.pretending.empty()) {
    start_line(out, "device");
    out.write("pretending to be ");
    write_quoted(out, failure.pretending);
  }
  const DriverCode& driver = failure.driver;
  if (driver.name.empty() && driver.code == 0) return;
  start_line(out, "driver");
  FixedText<400> text;
  if (!driver.call.empty()) format_to(text, "{} gave ", {driver.call});
  write_escaped(text, driver.name);
  if (driver.code != 0) format_to(text, driver.name.empty() ? "error {}" : " ({})", {driver.code});
  out.write(text);
}

}  // namespace

void explain(Failure failure, Diagnosis& diagnosis) {
  if (failure.live.count == 0) {
    for (const Holder& holder : failure.use.holders) {
      failure.live = {plus(failure.live.bytes, holder.bytes),
                      plus(failure.live.count, holder.count)};
    }
    if (failure.use.bytes == 0) {
      failure.use.bytes = plus(failure.live.bytes, failure.use.pool.free_bytes);
    }
    if (failure.use.count == 0) failure.use.count = failure.live.count;
  }
  const Finding finding = judge(failure);
  diagnosis = {finding.verdict,       failure.request.bytes, finding.limit,
               finding.shortfall,     failure.driver.code,   {},
               pack(failure, finding)};

  const Sink out(diagnosis.message);
  out.write("cannot allocate ");
  if (failure.late == nullptr) {
    write_subject(out, failure.request);
  } else {
    format_to(out, "memory for {}{}",
              {failure.late->action, failure.late->label.empty() ? "" : " "});
    if (!failure.late->label.empty()) write_quoted(out, failure.late->label);
  }
  out.write(": ");
  write_cause(out, failure, finding);
  write_first_uses(out, failure, finding);
  write_other_limits(out, failure, finding);
  write_fits(out, failure, finding);
  write_origin(out, failure.request);
  write_context(out, failure);
  if (finding.size_fault != SizeFault::empty_buffer) write_holders(out, failure, finding);
  for (std::size_t depth = 0; depth < std::min(failure.stack.size(), max_frames_shown); ++depth) {
    start_line(out, depth == 0 ? "stack" : "");
    write_frame(out, failure.stack[depth]);
  }
}

}  // namespace memory

Diagnosis diagnose(const Request& request, const MemoryLimits& limits, const MemoryUse& use,
                   const DriverCode& driver) noexcept {
  Diagnosis diagnosis;
  memory::explain({request, limits, use, driver}, diagnosis);
  return diagnosis;
}

}  // namespace plainfault
