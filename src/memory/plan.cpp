#include <plainfault/memory/plan.hpp>

#include <algorithm>
#include <tuple>

#include "memory/containers/array.hpp"
#include "memory/saturate.hpp"

namespace plainfault {
namespace {

using memory::Array;

/// The length of the union of a changing set of ranges, as a segment tree over their ends.
class Coverage {
 public:
  explicit Coverage(const Array<std::uint64_t>& ends) : ends_(ends) {}

  bool prepare() { return nodes_.assign_zeros(4 * ends_.size()); }
  std::uint64_t bytes() const { return nodes_[1].bytes; }

  void change(std::uint64_t begin, std::uint64_t end, int by) {
    if (begin < end) change(1, 0, ends_.size() - 1, begin, end, by);
  }

 private:
  struct Node {
    std::int64_t ranges;  // That cover all of this node, and not all of its parent.
    std::uint64_t bytes;
  };

  void change(std::size_t index, std::size_t low, std::size_t high, std::uint64_t begin,
              std::uint64_t end, int by) {
    if (end <= ends_[low] || ends_[high] <= begin) return;
    Node& node = nodes_[index];
    if (begin <= ends_[low] && ends_[high] <= end) {
      node.ranges += by;
    } else {
      change(2 * index, low, (low + high) / 2, begin, end, by);
      change(2 * index + 1, (low + high) / 2, high, begin, end, by);
    }
    if (node.ranges > 0) {
      node.bytes = ends_[high] - ends_[low];
    } else {
      node.bytes = high - low == 1 ? 0 : nodes_[2 * index].bytes + nodes_[2 * index + 1].bytes;
    }
  }

  const Array<std::uint64_t>& ends_;
  Array<Node> nodes_;
};

struct Event {
  std::uint64_t step;
  bool ends;
  const PlannedTensor* tensor;
};

std::uint64_t end_of(const PlannedTensor& tensor) {
  return memory::plus(tensor.offset, tensor.bytes);
}

}  // namespace

std::optional<PlanPeak> plan_peak(Plan plan) noexcept {
  Array<std::uint64_t> ends;
  Array<Event> events;
  PlanPeak peak;
  for (const PlannedTensor& tensor : plan) {
    peak.extent = std::max(peak.extent, end_of(tensor));
    if (tensor.last_step < tensor.first_step) continue;
    if (!ends.push_back(tensor.offset) || !ends.push_back(end_of(tensor)) ||
        !events.push_back({tensor.first_step, false, &tensor}) ||
        !events.push_back({tensor.last_step, true, &tensor})) {
      return std::nullopt;
    }
  }
  if (events.empty()) return peak;
  std::sort(ends.begin(), ends.end());
  const auto distinct =
      static_cast<std::size_t>(std::unique(ends.begin(), ends.end()) - ends.begin());
  ends.erase(distinct, ends.size() - distinct);
  std::sort(events.begin(), events.end(), [](const Event& a, const Event& b) {
    return std::tie(a.step, a.ends) < std::tie(b.step, b.ends);
  });

  Coverage live(ends);
  if (!live.prepare()) return std::nullopt;
  for (const Event& event : events) {
    live.change(event.tensor->offset, end_of(*event.tensor), event.ends ? -1 : 1);
    if (live.bytes() > peak.bytes) {
      peak.bytes = live.bytes();
      peak.step = event.step;
    }
  }
  for (const PlannedTensor& tensor : plan) {
    if (tensor.first_step <= peak.step && peak.step <= tensor.last_step) ++peak.tensors;
  }
  return peak;
}

}  // namespace plainfault
