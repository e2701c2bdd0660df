#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace plainfault::memory {

/// Keeps the `Capacity` items with the largest weights, largest first, with no heap. Of two equal
/// weights the lower `order` stays ahead, and then the earlier. An item of weight 0 is not kept.
template <class T, std::size_t Capacity>
class Largest {
 public:
  void offer(const T& item, std::uint64_t weight, std::uint64_t order = 0) {
    Rank rank = {weight, ~order};
    if (weight == 0 || !(ranks_[Capacity - 1] < rank)) return;
    size_ = std::min(size_ + 1, Capacity);
    T carried = item;
    bool placed = false;
    for (std::size_t index = 0; index < Capacity; ++index) {
      placed = placed || ranks_[index] < rank;
      if (!placed) continue;
      std::swap(items_[index], carried);
      std::swap(ranks_[index], rank);
    }
  }

  const T* begin() const { return items_; }
  const T* end() const { return items_ + size_; }
  std::size_t size() const { return size_; }

 private:
  using Rank = std::pair<std::uint64_t, std::uint64_t>;

  T items_[Capacity] = {};
  Rank ranks_[Capacity] = {};
  std::size_t size_ = 0;
};

}  // namespace plainfault::memory
