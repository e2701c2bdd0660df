#include "frames.hpp"

#include <algorithm>

#include "memory/containers/hash.hpp"
#include "text/utf8.hpp"

namespace plainfault::python {

#ifdef PF_KNOWN_FRAMES
const bool PythonFrame::readable = true;
#else
const bool PythonFrame::readable = false;
#endif

int PythonFrame::line() const noexcept {
  return std::max(PyCode_Addr2Line(code(), 2 * instruction()), 0);
}

std::uint64_t PythonFrame::hash_of_code() const noexcept {
  PyObject* table = code()->co_linetable;
  const std::string_view lines(PyBytes_AS_STRING(table), static_cast<std::size_t>(Py_SIZE(table)));
  const auto first = static_cast<std::uint64_t>(code()->co_firstlineno);
  return memory::mix_text(memory::mix_text(first, stored_text(code()->co_filename)), lines);
}

std::uint64_t PythonFrame::call_number([[maybe_unused]] int index) const noexcept {
#ifdef PF_KNOWN_FRAMES
  // Each call gets a new dict, and each new dict gets the next version. Python 3.14 drops that.
  if (PyObject* keywords = argument(index); keywords != nullptr && PyDict_CheckExact(keywords)) {
    _Py_COMP_DIAG_PUSH;
    _Py_COMP_DIAG_IGNORE_DEPR_DECLS;
    return reinterpret_cast<PyDictObject*>(keywords)->ma_version_tag;
    _Py_COMP_DIAG_POP;
  }
#endif
  return 0;
}

PyObject* locals_of(PyObject* frame) {
#if defined(PF_KNOWN_FRAMES) && PY_VERSION_HEX < 0x030D0000
  if (PyFrame_Check(frame)) {
    PyObject* fresh = PyDict_New();
    if (fresh == nullptr) return nullptr;
    auto* const object = reinterpret_cast<PyFrameObject*>(frame);
#if PY_VERSION_HEX < 0x030B0000
    auto* const native = object;
#else
    auto* const native = object->f_frame;
#endif
    if ((native->f_code->co_flags & CO_OPTIMIZED) != 0) {
      std::swap(native->f_locals, fresh);
      PyObject* locals = PyObject_GetAttrString(frame, "f_locals");
      std::swap(native->f_locals, fresh);
      Py_DECREF(fresh);
      return locals;
    }
    Py_DECREF(fresh);
  }
#endif
  return PyObject_GetAttrString(frame, "f_locals");
}

std::string utf8_text(PyObject* text) {
  std::string result;
  for (Py_ssize_t index = 0; index < PyUnicode_GET_LENGTH(text); ++index) {
    plainfault::text::append_utf8(result, PyUnicode_READ_CHAR(text, index));
  }
  return result;
}

}  // namespace plainfault::python
