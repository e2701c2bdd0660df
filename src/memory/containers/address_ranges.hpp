#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <utility>

namespace plainfault::memory {

/// Ranges of addresses that do not overlap, each with a value.
template <class Value>
class AddressRanges {
 public:
  struct Range {
    std::uint64_t start;
    std::uint64_t bytes;
    Value value;
  };

  /// The ranges that it overlaps are gone, and each is first given to `replaced`.
  template <class Replaced>
  void add(Range range, Replaced replaced) {
    auto next = by_start_.lower_bound(range.start);
    if (find(range.start) != nullptr) next = std::prev(by_start_.upper_bound(range.start));
    while (next != by_start_.end() &&
           (next->first <= range.start || next->first - range.start < range.bytes)) {
      replaced(next->second);
      next = by_start_.erase(next);
    }
    const std::uint64_t start = range.start;
    by_start_.emplace_hint(next, start, std::move(range));
  }
  void add(Range range) {
    add(std::move(range), [](const Range&) {});
  }

  /// The range that holds `address`, or null.
  [[nodiscard]] Range* find(std::uint64_t address) {
    const auto above = by_start_.upper_bound(address);
    if (above == by_start_.begin()) return nullptr;
    Range& range = std::prev(above)->second;
    return address - range.start < range.bytes ? &range : nullptr;
  }

  /// Takes out the range that begins at `start`, if there is one.
  std::optional<Range> take(std::uint64_t start) {
    auto node = by_start_.extract(start);
    return node ? std::optional(std::move(node.mapped())) : std::nullopt;
  }

  [[nodiscard]] std::size_t size() const { return by_start_.size(); }
  void clear() { by_start_.clear(); }

 private:
  std::map<std::uint64_t, Range> by_start_;
};

}  // namespace plainfault::memory
