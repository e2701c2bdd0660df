// The fields are stored in the order of fields.hpp. A number takes 8 bytes. A text, a list and an
// optional value begin with their size, and all that is empty at the end may be left off.
#include "memory/diagnosis/packing.hpp"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "memory/containers/array.hpp"
#include "memory/diagnosis/evidence.hpp"
#include "memory/diagnosis/fields.hpp"

namespace plainfault {
namespace memory {
namespace {

class Packer {
 public:
  template <class... Parts>
  void operator()(const Parts&... parts) {
    (put(parts), ...);
  }

  detail::PackedEvidence finish() const { return {bytes_.begin(), whole_ ? bytes_.size() : 0}; }

 private:
  template <class Number, class = std::enable_if_t<std::is_integral_v<Number>>>
  void put(Number number) {
    const auto wide = static_cast<std::uint64_t>(number);
    append({reinterpret_cast<const char*>(&wide), sizeof wide});
  }

  void put(std::string_view words) {
    put(words.size());
    append(words);
  }

  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  template <class T>
  void put(ListView<T> list) {
    put(list.size());
    for (const T& item : list) put(item);
  }

  template <class T, std::size_t Capacity>
  void put(const Largest<const T*, Capacity>& list) {
    put(list.size());
    for (const T* item : list) put(*item);
  }

  void put(SourceLocation where) {
    (*this)(std::string_view(where.file != nullptr ? where.file : ""), where.line);
  }

  void put(ShapeView shape) {
    put(shape.rank());
    for (std::size_t axis = 0; axis < shape.rank(); ++axis) put(shape[axis]);
  }

  void put(const Frame& frame) {
    (*this)(frame.function, frame.file, frame.line, frame.module, frame.offset);
  }

  void put(const PlanPeak& peak) { (*this)(peak.step, peak.bytes, peak.tensors, peak.extent); }
  void put(const Finding& passed) {
    (*this)(std::string_view(passed.limit_name), passed.limit, passed.shortfall);
  }
  void put(const Fits::Choice& choice) { (*this)(choice.name.view(), choice.most); }

  void put(const Holder& holder, DType dtype = DType::unknown, std::optional<ShapeView> shape = {},
           Name own_dtype = {}) {
    (*this)(holder.label, static_cast<int>(dtype), shape, holder.bytes, holder.count, holder.where);
    (*this)(holder.scope, holder.caller, holder.growth.steps, holder.growth.bytes,
            holder.growth.count, own_dtype.text());
  }

  void put(const TensorView& tensor) { put(Request::buffer(tensor, 0, {}), 1, {}); }

  void put(const PlannedTensor& planned) {
    put(request_of(planned), 1, {});
    (*this)(planned.offset, planned.first_step, planned.last_step);
  }

  void put(const LateBuffer& buffer) {
    put(buffer.request, 1, buffer.caller);
    (*this)(buffer.work.action, buffer.work.label, buffer.work.where);
  }

  void put(const Failure& failure) {
    put(failure.request, failure.late != nullptr ? failure.late_count : 1, {});
  }

  void put(const Request& request, std::uint64_t count, std::string_view caller) {
    put({request.label, request.bytes, count, request.where, request.scope, {}, caller},
        request.dtype, request.shaped ? std::optional<ShapeView>(request.shape) : std::nullopt,
        request.own_dtype.name);
  }

  void append(std::string_view more) {
    for (const char byte : more) whole_ = whole_ && bytes_.push_back(byte);
  }

  Array<char> bytes_;
  bool whole_ = true;
};

template <class T>
void unpack(std::string_view& bytes, T& value) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    std::uint64_t wide = 0;
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&wide), sizeof wide));
    value = static_cast<T>(wide);
  } else if constexpr (std::is_same_v<T, std::string> || is_a<T, std::vector> ||
                       is_a<T, std::optional>) {
    std::size_t size = 0;
    unpack(bytes, size);
    if constexpr (std::is_same_v<T, std::string>) {
      value = bytes.substr(0, size);
      bytes.remove_prefix(size);
    } else if constexpr (is_a<T, std::vector>) {
      for (; size != 0; --size) unpack(bytes, value.emplace_back());
    } else if (size != 0) {
      unpack(bytes, *(value = typename T::value_type{}));
    }
  } else {
    fields([&](const char*, auto& member) { unpack(bytes, member); }, value);
  }
}

}  // namespace

detail::PackedEvidence pack(const Failure& failure, const Finding& finding) {
  const Request& request = failure.request;
  const MemoryUse& use = failure.use;
  const std::uint64_t sides[] = {request.extents.width, request.extents.height,
                                 request.extents.depth};
  const bool is_texture = request.extents.kind != TextureKind::none;
  const Fits fits = fits_of(failure, finding);
  const auto peak = request.plan.empty() ? std::nullopt : plan_peak(request.plan);
  const Holder* growing = finding.growing;

  Packer out;
  out(failure, failure.stack, request.scope, /*handle=*/0);
  out(finding.limit, finding.shortfall, failure.injected, fits.list());
  out(failure.driver.call, failure.driver.name, failure.driver.code);
  out(ListView<std::uint64_t>(sides, is_texture ? 3 : 0), request.operation, request.operands);
  out(peak, request.plan.size(), largest_live(peak ? request.plan : Plan(), peak ? peak->step : 0));
  out(failure.late != nullptr ? failure.late->action : "", failure.late_buffers);
  out(failure.pretending, failure.limits.total_bytes, failure.limits.budget_bytes, use.device_free);
  out(finding.elsewhere, use.bytes, use.count, failure.live.bytes, failure.live.count);
  out(largest_holders(use.holders, finding.verdict == Verdict::count_limit));
  out(ListView<Holder>(growing, growing != nullptr ? 1 : 0));
  out(use.pool.free_bytes, use.pool.empty_bytes, use.pool.largest_hole);
  out(use.pool.segment_bytes, largest_holders(use.pool.pins, false));
  out(also_passed(failure, finding).list(), fits.together);
  return out.finish();
}

detail::PackedEvidence pack(const Misuse& misuse) {
  Packer out;
  out(misuse.allocation, misuse.stack, misuse.scope, misuse.handle);
  return out.finish();
}

}  // namespace memory

detail::PackedEvidence::PackedEvidence(const char* bytes, std::size_t size) noexcept
    : bytes_(size != 0 ? static_cast<char*>(std::malloc(size)) : nullptr),
      size_(bytes_ != nullptr ? size : 0) {
  if (bytes_ != nullptr) std::memcpy(bytes_, bytes, size);
}

detail::PackedEvidence& detail::PackedEvidence::operator=(PackedEvidence other) noexcept {
  std::swap(bytes_, other.bytes_);
  std::swap(size_, other.size_);
  return *this;
}

void detail::PackedEvidence::release() noexcept { std::free(bytes_); }

std::optional<MemoryEvidence> detail::PackedEvidence::unpack() const {
  if (bytes_ == nullptr) return std::nullopt;
  MemoryEvidence evidence;
  std::string_view bytes(bytes_, size_);
  memory::unpack(bytes, evidence);
  return evidence;
}

std::optional<MemoryEvidence> Diagnosis::evidence() const { return detail.unpack(); }

}  // namespace plainfault
