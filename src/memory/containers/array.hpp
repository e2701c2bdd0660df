#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <utility>

namespace plainfault::memory {

/// A growable array that reports an exhausted heap by its result. std::vector would throw, or abort
/// where exceptions are off, at the very moment that the ledger is needed.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Array() = default;
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { std::free(items_); }

  /// Replaces the contents with `count` items whose bytes are zero.
  [[nodiscard]] bool assign_zeros(std::size_t count) {
    T* items = static_cast<T*>(std::calloc(count == 0 ? 1 : count, item_bytes));
    if (items == nullptr) return false;
    std::free(std::exchange(items_, items));
    size_ = capacity_ = count;
    return true;
  }

  [[nodiscard]] bool insert(std::size_t index, const T& item) {
    if (size_ == capacity_) {
      const std::size_t capacity = capacity_ * 2 + 16;
      T* items = static_cast<T*>(std::realloc(items_, capacity * item_bytes));
      if (items == nullptr) return false;
      items_ = items;
      capacity_ = capacity;
    }
    std::memmove(items_ + index + 1, items_ + index, (size_ - index) * item_bytes);
    items_[index] = item;
    ++size_;
    return true;
  }

  [[nodiscard]] bool push_back(const T& item) { return insert(size_, item); }

  void erase(std::size_t index, std::size_t count = 1) {
    if (count == 0) return;
    size_ -= count;
    std::memmove(items_ + index, items_ + index + count, (size_ - index) * item_bytes);
  }

  void swap(Array& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  T& operator[](std::size_t index) const { return items_[index]; }

 private:
  static constexpr std::size_t item_bytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression)

  T* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace plainfault::memory
