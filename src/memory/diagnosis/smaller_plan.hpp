#pragma once

#include <plainfault/memory/request.hpp>

#include "memory/containers/array.hpp"

// What a tensor, or the buffer behind a plan, would take if some axes were shorter.
namespace plainfault::memory {

/// The name of an axis of `tensor`, which is empty if it has none.
std::string_view axis_name(const TensorView& tensor, std::size_t axis);

/// Shortens to `most` each longer axis of `shape` that `tensor` calls `name`.
void shorten(Shape& shape, const TensorView& tensor, std::string_view name, std::uint64_t most);

/// The bytes of `tensor`, which takes `bytes` now, in the shape `smaller`. Whatever the caller
/// added for alignment or headers is assumed to stay. A dtype of no known size is scaled in
/// proportion.
std::uint64_t smaller_bytes(const TensorView& tensor, std::uint64_t bytes, const Shape& smaller);

/// `size` of `whole` parts of `bytes`, rounded up.
std::uint64_t part_of(std::uint64_t bytes, std::uint64_t size, std::uint64_t whole);

/// Lays a plan out again. Tensors keep their order in the buffer, any that were apart stay apart,
/// and bytes that no tensor has stay too. So the size that it gives is always enough.
class SmallerPlan {
 public:
  explicit SmallerPlan(const Request& request);

  /// False if the request does not hold its plan at its alignment, or the host has no memory for
  /// the work.
  bool usable() const { return usable_; }

  /// The request's bytes, with every axis called `name` at most `most`.
  std::uint64_t bytes(std::string_view name, std::uint64_t most) const;

 private:
  struct Edge {
    std::uint64_t address;
    bool starts;
    std::size_t tensor;
  };

  std::uint64_t aligned(std::uint64_t bytes) const;

  const Request& request_;
  Array<Edge> edges_;             // By address, with ends before starts.
  Array<std::uint64_t> offsets_;  // Scratch: where each tensor would go.
  bool usable_ = false;
};

}  // namespace plainfault::memory
