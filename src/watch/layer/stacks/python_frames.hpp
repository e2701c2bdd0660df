// The calling thread's Python stack, read without the GIL. That is safe because a thread's frames
// cannot change while it is in native code, and they keep alive all that is read here.
#pragma once

#include <cstdint>
#include <string>

namespace plainfault::layers {

class PythonFrame {
 public:
  /// There is none unless the process is a CPython whose layout is known.
  [[nodiscard]] static PythonFrame innermost() noexcept;

  explicit operator bool() const { return frame_ != nullptr; }
  void go_out() noexcept;

  /// These differ for another line, or for other code that is given the same address.
  [[nodiscard]] std::uint64_t hash() const noexcept;
  [[nodiscard]] std::uint64_t hash_with_callers(std::size_t most) const noexcept;

  [[nodiscard]] std::string file() const;
  [[nodiscard]] std::string function() const;
  [[nodiscard]] std::uint32_t line() const noexcept;

 private:
  void settle(const char* frame) noexcept;
  [[nodiscard]] std::int64_t instruction_offset() const noexcept;

  const char* frame_ = nullptr;
  const char* code_ = nullptr;
};

}  // namespace plainfault::layers
