#include <algorithm>
#include <numeric>

#include "memory/diagnosis/evidence.hpp"
#include "memory/diagnosis/smaller_plan.hpp"

namespace plainfault::memory {
namespace {

/// The largest value from 1 to `size` - 1 that `fits`, or 0. Whatever fits, a smaller one does too.
template <class Test>
std::uint64_t largest_fitting(std::uint64_t size, Test fits) {
  std::uint64_t low = 0;
  std::uint64_t high = size;
  while (high - low > 1) {
    const std::uint64_t middle = low + (high - low) / 2;
    (fits(middle) ? low : high) = middle;
  }
  return low;
}

/// False if there is no room for it.
bool note_fit(Fits& fits, std::string_view name, std::uint64_t most) {
  if (fits.count == std::size(fits.choices)) return false;
  Fits::Choice& choice = fits.choices[fits.count++];
  Sink(choice.name).write(name);
  choice.most = most;
  return true;
}

/// A size that the caller could lower: an axis, all the axes with one name, or a texture's side.
struct Knob {
  FixedText<60> label;
  std::string_view name;  ///< Of its axes, if they have one.
  std::size_t axis = 0;
  std::uint64_t Texture::*side = nullptr;
  std::uint64_t size = 0;
  std::uint64_t step = 1;  ///< It goes down in whole blocks of each of its dtypes.
};

class Knobs {
 public:
  ListView<Knob> list() const { return {knobs_, count_}; }

  void add_sides(const Texture& texture) {
    add("width", texture.width).side = &Texture::width;
    add("height", texture.height).side = &Texture::height;
    add(texture.kind == TextureKind::array ? "slices" : "depth", texture.depth).side =
        &Texture::depth;
  }

  void add_named(const TensorView& tensor) {
    if (!element_count(tensor.shape)) return;
    for (std::size_t axis = 0; axis < tensor.shape.rank(); ++axis) {
      const std::string_view name = axis_name(tensor, axis);
      Knob* knob = std::find_if(knobs_, knobs_ + count_, [&](auto& it) { return it.name == name; });
      if (name.empty() || knob == std::end(knobs_)) continue;
      if (knob == knobs_ + count_) add(name, 0).name = name;
      knob->size = std::max(knob->size, static_cast<std::uint64_t>(tensor.shape[axis]));
      const std::uint64_t step = step_of(tensor, axis);
      knob->step = times(knob->step / std::gcd(knob->step, step), step);
    }
  }

  void add_axes(const Request& request) {
    const ShapeView shape = request.shape;
    for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
      const std::size_t inner = shape.is_innermost_first() ? axis : shape.rank() - 1 - axis;
      Phrase label;
      if (request.extents.from_nchw && (shape.rank() <= 4 || inner < 3)) {
        label.append(&"WHCN"[inner], 1);
      } else {
        format_to(label, "axis {}", {axis});
      }
      Knob& knob = add(label, static_cast<std::uint64_t>(shape[axis]));
      knob.axis = axis;
      knob.step = step_of(request.tensor(), axis);
    }
  }

 private:
  static std::uint64_t step_of(const TensorView& tensor, std::size_t axis) {
    const std::uint32_t block = tensor.own_dtype.block_elements;
    const bool in_blocks = block != 0 && axis == detail::inner_axis(tensor.shape, 1) &&
                           tensor.shape[axis] % block == 0;
    return in_blocks ? block : 1;
  }

  Knob& add(std::string_view label, std::uint64_t size) {
    Knob& knob = knobs_[count_++];
    Sink(knob.label).write(label);
    knob.size = size;
    return knob;
  }

  Knob knobs_[max_rank];
  std::size_t count_ = 0;
};

/// `request`, with one knob turned down to `size`.
Request lowered(const Request& request, const Knob& knob, std::uint64_t size) {
  Request trial = request;
  if (knob.side != nullptr) {
    trial.shaped = false;
    trial.extents.*knob.side = size;
    trial.bytes = part_of(request.bytes, size, request.extents.*knob.side);
    return trial;
  }
  if (knob.name.empty()) {
    trial.shape[knob.axis] = static_cast<std::int64_t>(size);
  } else {
    shorten(trial.shape, request.tensor(), knob.name, size);
  }
  if (request.extents.from_nchw) trial.extents = nchw_texture(trial.shape, trial.extents.kind);
  const auto needed = request.extents.from_nchw ? shape_bytes(request) : std::nullopt;
  trial.bytes = needed ? plus(shape_bytes(trial).value_or(unlimited), minus(request.bytes, *needed))
                       : smaller_bytes(request.tensor(), request.bytes, trial.shape);
  return trial;
}

template <class Test>
std::uint64_t largest_setting(const Knob& knob, std::uint64_t size, Test fits) {
  const std::uint64_t steps = size / knob.step + (size % knob.step != 0 ? 1 : 0);
  return knob.step *
         largest_fitting(steps, [&](std::uint64_t count) { return fits(count * knob.step); });
}

class Search {
 public:
  Search(const Failure& failure, std::uint64_t room)
      : request_(failure.request), limits_(failure.limits), room_(room) {}

  Fits across_plan() const {
    // A plan says nothing of what a texture's sides would become.
    if (request_.extents.kind != TextureKind::none) return {};
    Knobs knobs;
    for (const PlannedTensor& planned : request_.plan) knobs.add_named(planned.tensor);
    if (knobs.list().empty()) return {};
    const SmallerPlan plan(request_);
    if (!plan.usable()) return {};
    return each_alone(knobs, [&](const Knob& knob, std::uint64_t size) {
      return Request::buffer(Name(), plan.bytes(knob.name, size));
    });
  }

  Fits within_request() const {
    const bool is_texture = request_.extents.kind != TextureKind::none;
    Knobs knobs;
    if (is_texture && !request_.extents.from_nchw) {
      knobs.add_sides(request_.extents);
    } else if (request_.shaped) {
      knobs.add_named(request_.tensor());
      if (knobs.list().empty()) knobs.add_axes(request_);
    }
    const Fits fits = each_alone(
        knobs, [&](const Knob& knob, std::uint64_t size) { return lowered(request_, knob, size); });
    return fits.count == 0 && is_texture ? together(knobs) : fits;
  }

 private:
  bool met(const Request& trial) const {
    return trial.bytes <= room_ && within_limits(trial, limits_);
  }

  template <class Lower>
  Fits each_alone(const Knobs& knobs, Lower lower) const {
    Fits fits;
    for (const Knob& knob : knobs.list()) {
      const std::uint64_t most = largest_setting(
          knob, knob.size, [&](std::uint64_t size) { return met(lower(knob, size)); });
      if (most != 0 && !note_fit(fits, knob.label, most)) break;
    }
    return fits;
  }

  /// Meets the limits one after another, each with the first knob that can. Lowering a knob never
  /// passes a limit that was met.
  Fits together(const Knobs& knobs) const {
    const ListView<Knob> all = knobs.list();
    std::uint64_t sizes[max_rank] = {};
    for (std::size_t index = 0; index < all.size(); ++index) sizes[index] = all[index].size;
    Request trial = request_;
    while (!met(trial)) {
      const Finding goal = judge_request(trial, limits_);
      const auto meets = [&](const Request& smaller) {
        if (goal.verdict != Verdict::dimension_limit) return met(smaller);
        const Finding next = judge_request(smaller, limits_);
        return next.verdict != goal.verdict || next.side != goal.side;
      };
      std::size_t index = 0;
      std::uint64_t most = 0;
      for (; index < all.size(); ++index) {
        most = largest_setting(all[index], sizes[index], [&](std::uint64_t size) {
          return meets(lowered(trial, all[index], size));
        });
        if (most != 0) break;
      }
      if (most == 0) {
        // No knob is enough alone, so one that helps goes all the way down.
        for (index = 0; index < all.size(); ++index) {
          if (sizes[index] > all[index].step && helps(trial, all[index], goal)) break;
        }
        if (index == all.size()) return {};
        most = all[index].step;
      }
      trial = lowered(trial, all[index], sizes[index] = most);
    }
    // A later knob may have left room for an earlier one to go back up.
    Fits fits;
    for (std::size_t index = 0; index < all.size(); ++index) {
      const auto fits_at = [&](std::uint64_t size) {
        sizes[index] = size;
        Request whole = request_;
        for (std::size_t each = 0; each < all.size(); ++each)
          whole = lowered(whole, all[each], sizes[each]);
        return met(whole);
      };
      if (fits_at(all[index].size)) continue;
      sizes[index] = largest_setting(all[index], all[index].size, fits_at);
      if (!note_fit(fits, all[index].label, sizes[index])) return {};
    }
    fits.together = fits.count > 1;
    return fits;
  }

  bool helps(const Request& trial, const Knob& knob, const Finding& goal) const {
    const Request smaller = lowered(trial, knob, knob.step);
    if (goal.verdict != Verdict::dimension_limit) return smaller.bytes < trial.bytes;
    return judge_request(smaller, limits_).shortfall < goal.shortfall;
  }

  const Request& request_;
  const MemoryLimits& limits_;
  std::uint64_t room_;
};

}  // namespace

Fits fits_of(const Failure& failure, const Finding& finding) {
  const Verdict verdict = finding.verdict;
  // No size helps one allocation too many, whichever limit gave the verdict.
  const bool too_many = past(plus(failure.use.count, 1), failure.limits.max_allocations);
  if (verdict == Verdict::bad_size || too_many || verdict == Verdict::unknown ||
      failure.injected != 0 || failure.late != nullptr) {
    return {};
  }
  const std::uint64_t room = std::max(finding.room, failure.use.pool.largest_hole);
  const Search search(failure, room);
  Fits fits = search.across_plan();
  if (fits.count == 0) fits = search.within_request();
  // The other verdicts have given the room on their first line.
  if (fits.count == 0 && (verdict == Verdict::never_fits || verdict == Verdict::allocation_limit)) {
    const std::uint64_t most = std::min(room, left_of(failure.limits.max_allocation_bytes, 0));
    fits.in_bytes = most != 0;
    if (fits.in_bytes) note_fit(fits, "bytes", most);
  }
  return fits;
}

void write_fits(const Sink& out, const Failure& failure, const Finding& finding) {
  const Fits fits = fits_of(failure, finding);
  if (fits.count != 0) start_line(out, "fits");
  if (fits.in_bytes) {
    return format_to(out, "up to {}", {bytes_beside(fits.choices[0].most, failure.request.bytes)});
  }
  const char* joint = "with ";
  for (const Fits::Choice& choice : fits.list()) {
    format_to(out, "{}{} <= {}", {joint, choice.name, choice.most});
    joint = fits.together ? " and " : ", or with ";
  }
}

}  // namespace plainfault::memory
