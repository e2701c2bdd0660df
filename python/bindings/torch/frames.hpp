// The calling thread's own Python stack, read without the GIL. That is safe because a thread's
// frames cannot change while it is in native code, and they keep alive all that is read here.
#pragma once

#include <Python.h>

#if PY_VERSION_HEX < 0x030E0000 && !defined(Py_GIL_DISABLED) && !defined(PYPY_VERSION)
#define PF_KNOWN_FRAMES
#if PY_VERSION_HEX < 0x030B0000
#include <frameobject.h>
#else
#define Py_BUILD_CORE
#include <internal/pycore_frame.h>
#undef Py_BUILD_CORE
#endif
#endif

#include <cstdint>
#include <string>
#include <string_view>

namespace plainfault::python {

/// A str as CPython stores it, in 1, 2 or 4 bytes a character.
inline std::string_view stored_text(PyObject* text) noexcept {
  return {static_cast<const char*>(PyUnicode_DATA(text)),
          static_cast<std::size_t>(PyUnicode_GET_LENGTH(text) * PyUnicode_KIND(text))};
}

std::string utf8_text(PyObject* text);

/// As `frame.f_locals`. Before Python 3.13, that would rewrite the dict that `locals()` has given
/// to the program, and keep each variable's value alive past a later `del`. It needs the GIL.
PyObject* locals_of(PyObject* frame);

class PythonFrame {
 public:
  /// Whether this CPython's layout is known. If it is not, every stack is empty.
  static const bool readable;

  /// It must not be called once the interpreter has begun to free its threads.
  static PythonFrame innermost() noexcept {
    PyThreadState* thread = PyGILState_GetThisThreadState();
    return PythonFrame(thread != nullptr ? top_of(thread) : nullptr);
  }

  explicit operator bool() const noexcept { return frame_ != nullptr; }
  [[nodiscard]] PythonFrame outer() const noexcept { return PythonFrame(below(frame_)); }

  /// The next outer frame that runs either code. It is several times as fast as a loop on outer().
  [[nodiscard]] PythonFrame outer_running(const void* one, const void* other) const noexcept {
    Native* each = below(frame_);
    while (each != nullptr && code_of(each) != one && code_of(each) != other) each = below(each);
    return PythonFrame(each);
  }

  [[nodiscard]] PyCodeObject* code() const noexcept { return code_of(frame_); }
  [[nodiscard]] int instruction() const noexcept { return instruction_of(frame_); }
  [[nodiscard]] int line() const noexcept;

  /// It differs for code with another file or other lines. Unlike an address, it is not reused.
  [[nodiscard]] std::uint64_t code_key() const noexcept {
#if PY_VERSION_HEX >= 0x030C0000
    if (code()->co_version != 0) return code()->co_version;
#endif
    return hash_of_code();
  }

  /// An argument that no inner function shares, or null if it has been deleted.
  [[nodiscard]] PyObject* argument(int index) const noexcept { return local_of(frame_, index); }

  /// For a function whose argument `index` is `**kwargs`: a number that is larger for later calls.
  [[nodiscard]] std::uint64_t call_number(int index) const noexcept;

 private:
#if !defined(PF_KNOWN_FRAMES)
  struct Native {};
  static Native* top_of(PyThreadState*) { return nullptr; }
  static Native* below(Native*) { return nullptr; }
  static bool has_begun(Native*) { return true; }
  static PyCodeObject* code_of(Native*) { return nullptr; }
  static PyObject* local_of(Native*, int) { return nullptr; }
  static int instruction_of(Native*) { return 0; }
#elif PY_VERSION_HEX < 0x030B0000
  using Native = PyFrameObject;
  static Native* top_of(PyThreadState* thread) { return thread->frame; }
  static Native* below(Native* frame) { return frame->f_back; }
  static bool has_begun(Native*) { return true; }
  static PyCodeObject* code_of(Native* frame) { return frame->f_code; }
  static PyObject* local_of(Native* frame, int index) { return frame->f_localsplus[index]; }
  static int instruction_of(Native* frame) { return frame->f_lasti; }
#else
  using Native = _PyInterpreterFrame;
#if PY_VERSION_HEX < 0x030D0000
  static Native* top_of(PyThreadState* thread) { return thread->cframe->current_frame; }
  static PyCodeObject* code_of(Native* frame) { return frame->f_code; }
#else
  static Native* top_of(PyThreadState* thread) { return thread->current_frame; }
  static PyCodeObject* code_of(Native* frame) {
    return reinterpret_cast<PyCodeObject*>(frame->f_executable);
  }
#endif
  static Native* below(Native* frame) { return frame->previous; }
  static bool has_begun(Native* frame) { return !_PyFrame_IsIncomplete(frame); }
  static PyObject* local_of(Native* frame, int index) { return frame->localsplus[index]; }
  static int instruction_of(Native* frame) { return _PyInterpreterFrame_LASTI(frame); }
#endif

  explicit PythonFrame(Native* frame) noexcept : frame_(frame) {
    while (frame_ != nullptr && !has_begun(frame_)) frame_ = below(frame_);
  }

  [[nodiscard]] std::uint64_t hash_of_code() const noexcept;

  Native* frame_;
};

}  // namespace plainfault::python
