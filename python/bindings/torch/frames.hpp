// The calling thread's own Python stack, read without the GIL. That is safe because a thread's
// frames cannot change while it is in native code, and they keep alive all that is read here.
#pragma once

#include <Python.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace plainfault::python {

class PythonFrame {
 public:
  /// Whether this CPython's layout is known. If it is not, every stack is empty.
  static const bool readable;

  /// It must not be called once the interpreter has begun to free its threads.
  static PythonFrame innermost() noexcept;

  explicit operator bool() const noexcept { return frame_ != nullptr; }
  [[nodiscard]] PythonFrame outer() const noexcept;

  /// The next outer frame that runs either code. It is several times as fast as a loop on outer().
  [[nodiscard]] PythonFrame outer_running(const void* code, const void* other) const noexcept;

  [[nodiscard]] PyCodeObject* code() const noexcept;
  [[nodiscard]] int line() const noexcept;

  /// A key for the file and line, which is cheaper to find than they are. Unlike the address of the
  /// code, it is not reused.
  [[nodiscard]] std::uint64_t position() const noexcept;

  /// An argument that no inner function shares, or null if it has been deleted.
  [[nodiscard]] PyObject* argument(int index) const noexcept;

  /// For a function whose argument `index` is `**kwargs`: a number that is larger for later calls.
  [[nodiscard]] std::uint64_t call_number(int index) const noexcept;

 private:
  explicit PythonFrame(void* frame) noexcept;

  void* frame_;
};

/// A str as CPython stores it, in 1, 2 or 4 bytes a character.
inline std::string_view stored_text(PyObject* text) noexcept {
  return {static_cast<const char*>(PyUnicode_DATA(text)),
          static_cast<std::size_t>(PyUnicode_GET_LENGTH(text) * PyUnicode_KIND(text))};
}

std::string utf8_text(PyObject* text);

}  // namespace plainfault::python
