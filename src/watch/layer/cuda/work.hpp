#pragma once

#include <memory>

#include "watch/layer/cuda/driver.hpp"
#include "watch/layer/work/waits.hpp"

namespace plainfault::layers::cuda {

/// It lasts as long as the process.
struct Kernel {
  bool operator<(const Kernel& other) const {
    return std::tie(name, sizes) < std::tie(other.name, other.sizes);
  }

  std::string name;
  std::vector<std::uint32_t> sizes;    ///< Of its parameters,
  std::vector<std::uint32_t> offsets;  ///< and their places in a launch's one buffer.
};

/// Takes a function, or a kernel in a function's place. One that the driver cannot name has no
/// name.
[[nodiscard]] const Kernel& kernel_of(Handle function);

/// Call this when handles may be given to other kernels.
void forget_kernels() noexcept;

/// A launch's arguments, in either of the forms that it can give them.
class GivenArguments {
 public:
  GivenArguments(const Kernel& kernel, void** each, void** extra);

  /// Null if it is missing.
  const void* operator[](std::size_t index) const {
    if (each_ != nullptr) return each_[index];
    const std::size_t offset = kernel_.offsets[index];
    return offset + kernel_.sizes[index] <= buffer_.size() ? buffer_.data() + offset : nullptr;
  }

 private:
  const Kernel& kernel_;
  void** each_;
  std::string_view buffer_;
};

struct Graph;

/// What was put in a stream, or is in a graph.
struct Work {
  enum class Kind : std::uint8_t { launch, graph, copy, wait };

  void set_arguments(void** each, void** extra);

  /// Adds it to `listing`, or its graph's work, unless that cannot be why work has stopped.
  void list(Listing& listing, const journal::Stopped& why, const std::string& queue) const;

  Kind kind = Kind::launch;
  const char* call = "";
  const Kernel* kernel = nullptr;
  LaunchSizes sizes{};
  std::string arguments;  ///< One after another, or empty if they are not known.
  std::shared_ptr<const Graph> graph;
  StackId stack = 0;
  std::uint64_t number = 0;
  std::uint64_t position = 0;
  bool overlaps_previous = false;
  bool is_marked = false;  ///< Whether a marker comes next in its stream.
};

/// An instantiated graph's work, in no order.
struct Graph {
  struct Node {
    Handle handle;
    std::shared_ptr<const Work> work;
  };

  std::vector<Node> nodes;
  bool has_unlisted = false;
};

/// Null for one that the front did not see made.
[[nodiscard]] std::shared_ptr<const Graph> graph_of(Handle instance);

/// Notes where the node was launched that `stream` has just captured.
void note_captured(Handle stream, StackId stack);

}  // namespace plainfault::layers::cuda
