#include <patchlevel.h>
#include <pyconfig.h>

#if PY_VERSION_HEX < 0x030E0000 && !defined(Py_GIL_DISABLED) && !defined(PYPY_VERSION)
#define PF_KNOWN_FRAMES
#define Py_BUILD_CORE_MODULE
#endif

#include <algorithm>

#include "frames.hpp"
#include "memory/containers/hash.hpp"

#if defined(PF_KNOWN_FRAMES) && PY_VERSION_HEX < 0x030B0000
#include <frameobject.h>
#elif defined(PF_KNOWN_FRAMES)
#include <internal/pycore_frame.h>
#endif

namespace plainfault::python {
namespace {

#if !defined(PF_KNOWN_FRAMES)
struct Native {};
Native* top_of(PyThreadState*) { return nullptr; }
Native* below(Native*) { return nullptr; }
bool has_begun(Native*) { return true; }
PyCodeObject* code_of(Native*) { return nullptr; }
PyObject* local_of(Native*, int) { return nullptr; }
int instruction_of(Native*) { return 0; }
#elif PY_VERSION_HEX < 0x030B0000
using Native = PyFrameObject;
Native* top_of(PyThreadState* thread) { return thread->frame; }
Native* below(Native* frame) { return frame->f_back; }
bool has_begun(Native*) { return true; }
PyCodeObject* code_of(Native* frame) { return frame->f_code; }
PyObject* local_of(Native* frame, int index) { return frame->f_localsplus[index]; }
int instruction_of(Native* frame) { return frame->f_lasti; }
#else
using Native = _PyInterpreterFrame;
#if PY_VERSION_HEX < 0x030D0000
Native* top_of(PyThreadState* thread) { return thread->cframe->current_frame; }
PyCodeObject* code_of(Native* frame) { return frame->f_code; }
#else
Native* top_of(PyThreadState* thread) { return thread->current_frame; }
PyCodeObject* code_of(Native* frame) {
  return reinterpret_cast<PyCodeObject*>(frame->f_executable);
}
#endif
Native* below(Native* frame) { return frame->previous; }
bool has_begun(Native* frame) { return !_PyFrame_IsIncomplete(frame); }
PyObject* local_of(Native* frame, int index) { return frame->localsplus[index]; }
int instruction_of(Native* frame) { return _PyInterpreterFrame_LASTI(frame); }
#endif

Native* native(void* frame) { return static_cast<Native*>(frame); }

std::uint64_t identity_of(PyCodeObject* code) {
#if PY_VERSION_HEX >= 0x030C0000
  if (code->co_version != 0) return code->co_version;
#endif
  const std::string_view lines(PyBytes_AS_STRING(code->co_linetable),
                               static_cast<std::size_t>(PyBytes_GET_SIZE(code->co_linetable)));
  const auto first = static_cast<std::uint64_t>(code->co_firstlineno);
  return memory::mix_text(memory::mix_text(first, stored_text(code->co_filename)), lines);
}

}  // namespace

#ifdef PF_KNOWN_FRAMES
const bool PythonFrame::readable = true;
#else
const bool PythonFrame::readable = false;
#endif

PythonFrame::PythonFrame(void* frame) noexcept : frame_(frame) {
  while (frame_ != nullptr && !has_begun(native(frame_))) frame_ = below(native(frame_));
}

PythonFrame PythonFrame::innermost() noexcept {
  PyThreadState* thread = PyGILState_GetThisThreadState();
  return PythonFrame(thread != nullptr ? top_of(thread) : nullptr);
}

PythonFrame PythonFrame::outer() const noexcept { return PythonFrame(below(native(frame_))); }

PythonFrame PythonFrame::outer_running(const void* code, const void* other) const noexcept {
  Native* each = below(native(frame_));
  while (each != nullptr && code_of(each) != code && code_of(each) != other) each = below(each);
  return PythonFrame(each);
}

PyCodeObject* PythonFrame::code() const noexcept { return code_of(native(frame_)); }

int PythonFrame::line() const noexcept {
  return std::max(PyCode_Addr2Line(code(), 2 * instruction_of(native(frame_))), 0);
}

std::uint64_t PythonFrame::position() const noexcept {
  return memory::mix(memory::finish(identity_of(code())),
                     static_cast<std::uint64_t>(instruction_of(native(frame_))));
}

PyObject* PythonFrame::argument(int index) const noexcept {
  return local_of(native(frame_), index);
}

std::uint64_t PythonFrame::call_number([[maybe_unused]] int index) const noexcept {
#ifdef PF_KNOWN_FRAMES
  // Each call gets a new dict, and each new dict gets the next version.
  if (PyObject* keywords = argument(index); keywords != nullptr && PyDict_CheckExact(keywords)) {
    return reinterpret_cast<PyDictObject*>(keywords)->ma_version_tag;
  }
#endif
  return 0;
}

std::string utf8_text(PyObject* text) {
  std::string result;
  for (Py_ssize_t index = 0; index < PyUnicode_GET_LENGTH(text); ++index) {
    const Py_UCS4 letter = PyUnicode_READ_CHAR(text, index);
    const int extra = (letter > 0x7F) + (letter > 0x7FF) + (letter > 0xFFFF);
    result += static_cast<char>((extra != 0 ? 0xFF80U >> extra : 0U) | letter >> (6 * extra));
    for (int rest = extra - 1; rest >= 0; --rest) {
      result += static_cast<char>(0x80U | (letter >> (6 * rest) & 0x3FU));
    }
  }
  return result;
}

}  // namespace plainfault::python
