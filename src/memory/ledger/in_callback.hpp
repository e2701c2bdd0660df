#pragma once

#include <cstdint>

namespace plainfault::memory {

/// Marks, for as long as it lives, that this thread is inside the callback that `key` stands for.
/// A callback that fails an allocation must not be called again for that, or it would never end.
class InCallback {
 public:
  explicit InCallback(const void* key) : key_(key), outer_(innermost_) { innermost_ = this; }
  InCallback(const InCallback&) = delete;
  InCallback& operator=(const InCallback&) = delete;
  ~InCallback() { innermost_ = outer_; }

  /// This thread's mark for `key`, or null.
  static InCallback* find(const void* key) {
    InCallback* mark = innermost_;
    while (mark != nullptr && mark->key_ != key) mark = mark->outer_;
    return mark;
  }

  std::uint64_t allocations = 0;  ///< That the callback has made itself.

 private:
  static inline thread_local InCallback* innermost_ = nullptr;

  const void* key_;
  InCallback* outer_;
};

}  // namespace plainfault::memory
