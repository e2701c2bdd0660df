#include "memory/diagnosis/smaller_plan.hpp"

#include <algorithm>
#include <tuple>

#include "memory/saturate.hpp"

namespace plainfault::memory {

std::string_view axis_name(const TensorView& tensor, std::size_t axis) {
  return tensor.axis_names != nullptr ? Name(tensor.axis_names[axis]).text() : "";
}

void shorten(Shape& shape, const TensorView& tensor, std::string_view name, std::uint64_t most) {
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (axis_name(tensor, axis) != name) continue;
    shape[axis] = std::min(shape[axis], static_cast<std::int64_t>(most));
  }
}

std::uint64_t part_of(std::uint64_t bytes, std::uint64_t size, std::uint64_t whole) {
  if (size >= whole) return bytes;
  const std::uint64_t rest = times(bytes % whole, size);
  if (rest == unlimited) return (bytes / whole + 1) * size;
  return bytes / whole * size + rest / whole + (rest % whole != 0 ? 1 : 0);
}

std::uint64_t smaller_bytes(const TensorView& tensor, std::uint64_t bytes, const Shape& smaller) {
  TensorView trial = tensor;
  trial.shape = smaller;
  const auto before = byte_count(tensor);
  const auto after = byte_count(trial);
  if (before && after && static_cast<std::uint64_t>(*before) <= bytes) {
    return bytes - static_cast<std::uint64_t>(*before - *after);
  }
  const auto whole = element_count(tensor.shape);
  const auto size = element_count(smaller);
  if (!whole || !size) return bytes;
  return part_of(bytes, static_cast<std::uint64_t>(*size), static_cast<std::uint64_t>(*whole));
}

SmallerPlan::SmallerPlan(const Request& request) : request_(request) {
  if (!offsets_.assign_zeros(request.plan.size())) return;
  for (std::size_t index = 0; index < request.plan.size(); ++index) {
    const PlannedTensor& each = request.plan[index];
    const std::uint64_t end = plus(each.offset, each.bytes);
    if (each.bytes == 0) continue;
    // A tensor that starts in another's padding would be taken to share its bytes.
    if (end > request.bytes || aligned(each.offset) != each.offset ||
        !edges_.push_back({each.offset, true, index}) ||
        !edges_.push_back({aligned(end), false, index})) {
      return;
    }
  }
  std::sort(edges_.begin(), edges_.end(), [](const Edge& a, const Edge& b) {
    return std::tie(a.address, a.starts) < std::tie(b.address, b.starts);
  });
  usable_ = true;
}

std::uint64_t SmallerPlan::aligned(std::uint64_t bytes) const {
  const std::uint64_t step = std::max<std::uint64_t>(request_.plan_alignment, 1);
  return bytes % step == 0 ? bytes : plus(bytes, step - bytes % step);
}

std::uint64_t SmallerPlan::bytes(std::string_view name, std::uint64_t most) const {
  std::uint64_t was = 0;  // The address of the last edge,
  std::uint64_t is = 0;   // and where that would be.
  std::size_t open = 0;
  for (const Edge& edge : edges_) {
    if (open == 0) is = plus(is, edge.address - was);
    was = edge.address;
    if (edge.starts) {
      offsets_[edge.tensor] = is;
      ++open;
      continue;
    }
    --open;
    const PlannedTensor& each = request_.plan[edge.tensor];
    std::uint64_t size = each.bytes;
    if (std::optional<Shape> shape = Shape::from(each.tensor.shape)) {
      shorten(*shape, each.tensor, name, most);
      size = smaller_bytes(each.tensor, each.bytes, *shape);
    }
    is = std::max(is, aligned(plus(offsets_[edge.tensor], size)));
  }
  return plus(is, minus(request_.bytes, was));
}

}  // namespace plainfault::memory
