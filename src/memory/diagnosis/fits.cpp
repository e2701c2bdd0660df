#include <algorithm>

#include "memory/diagnosis/evidence.hpp"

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

void note_fit(Fits& fits, std::string_view name, std::uint64_t most) {
  Fits::Choice& choice = fits.choices[fits.count++];
  Sink(choice.name).write(name);
  choice.most = most;
}

class Choices {
 public:
  Choices(Fits& found, const Failure& failure, std::uint64_t room)
      : found_(found), request_(failure.request), limits_(failure.limits), room_(room) {}

  void try_axes() {
    const auto needed = shape_bytes(request_);
    if (!needed) return;
    const std::size_t rank = request_.shape.rank();
    for (std::size_t axis = 0; axis < rank; ++axis) {
      Phrase name;
      if (request_.extents.from_nchw && (rank <= 4 || rank - axis <= 3)) {
        name.append(&"WHCN"[rank - axis - 1], 1);
      } else {
        format_to(name, "axis {}", {axis});
      }
      Request trial = request_;
      add(name, static_cast<std::uint64_t>(request_.shape[axis]), [&](std::uint64_t size) {
        trial.shape[axis] = static_cast<std::int64_t>(size);
        if (trial.extents.from_nchw) trial.extents = nchw_texture(trial.shape, trial.extents.kind);
        // Whatever the caller added for alignment or headers is assumed to stay.
        trial.bytes = plus(shape_bytes(trial).value_or(unlimited), minus(request_.bytes, *needed));
        return met(trial);
      });
    }
  }

  void try_sides() {
    const char* third = request_.extents.kind == TextureKind::array ? "slices" : "depth";
    try_side("width", &Texture::width);
    try_side("height", &Texture::height);
    try_side(third, &Texture::depth);
  }

 private:
  void try_side(const char* name, std::uint64_t Texture::*side) {
    const std::uint64_t full = request_.extents.*side;
    if (full == 0) return;
    Request trial = request_;
    trial.shaped = false;
    add(name, full, [&](std::uint64_t size) {
      trial.extents.*side = size;
      trial.bytes = (request_.bytes + full - 1) / full * size;
      return met(trial);
    });
  }

  bool met(const Request& trial) const {
    return trial.bytes <= room_ && within_limits(trial, limits_);
  }

  template <class Test>
  void add(std::string_view name, std::uint64_t size, Test fits) {
    if (found_.count == std::size(found_.choices)) return;
    if (const std::uint64_t most = largest_fitting(size, fits)) note_fit(found_, name, most);
  }

  Fits& found_;
  const Request& request_;
  const MemoryLimits& limits_;
  std::uint64_t room_;
};

}  // namespace

Fits fits_of(const Failure& failure, const Finding& finding) {
  Fits fits;
  const Verdict verdict = finding.verdict;
  if (verdict == Verdict::bad_size || verdict == Verdict::count_limit ||
      verdict == Verdict::unknown || failure.injected != 0 || failure.late != nullptr) {
    return fits;
  }
  const Texture& extents = failure.request.extents;
  const std::uint64_t room = std::max(finding.room, failure.use.pool.largest_hole);
  Choices choices(fits, failure, room);
  if (extents.kind != TextureKind::none && !extents.from_nchw) {
    choices.try_sides();
  } else {
    choices.try_axes();
  }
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
  for (const Fits::Choice& choice : fits.list()) {
    format_to(out, "{}with {} <= {}",
              {&choice == fits.choices ? "" : ", or ", choice.name, choice.most});
  }
}

}  // namespace plainfault::memory
