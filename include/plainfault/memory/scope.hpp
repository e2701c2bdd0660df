#pragma once

#include <plainfault/export.h>

#include <cstddef>
#include <string_view>

namespace plainfault {

/// Names what this thread allocates until it is destroyed. Scopes nest: "layer7" inside "decoder"
/// gives "decoder/layer7". The name is copied. A path past 255 bytes is cut, and ends in "...".
class PLAINFAULT_API MemoryScope {
 public:
  explicit MemoryScope(std::string_view name) noexcept;
  MemoryScope(const MemoryScope&) = delete;
  MemoryScope& operator=(const MemoryScope&) = delete;
  ~MemoryScope();

  /// This thread's path, valid until its next scope begins or ends.
  [[nodiscard]] static std::string_view current() noexcept;

 private:
  std::size_t outer_;
};

}  // namespace plainfault
