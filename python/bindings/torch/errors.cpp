#include "errors.hpp"

#include <frameobject.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "allocators.hpp"
#include "memory/containers/hash.hpp"
#include "record/rebind.hpp"

namespace plainfault::python {
namespace {

using Clock = std::chrono::steady_clock;

// A line is heard 100 times in a burst, and then 20 times a second. Where there was nothing to say,
// it is heard a few times, and then twice a second.
constexpr std::chrono::milliseconds allowance{5000}, useful_cost{50}, useless_cost{500};

struct Line {
  std::uint64_t key;
  Clock::time_point paid_until;
};

Line lines[1024] = {};
PyObject* callback = nullptr;
PyObject* refusal_type = nullptr;
void (*next_set_string)(PyObject*, const char*) = nullptr;
void (*next_set_object)(PyObject*, PyObject*) = nullptr;

std::uint64_t mixed(std::uint64_t key, PyFrameObject* frame, int position) {
  PyCodeObject* code = PyFrame_GetCode(frame);
  Py_DECREF(code);
  key = memory::mix(key, reinterpret_cast<std::uintptr_t>(code));
  return memory::finish(memory::mix(key, static_cast<std::uint64_t>(position)));
}

/// Null if this line has been heard too often.
Line* admit(std::uint64_t key, bool always) {
  Line& line = lines[key % std::size(lines)];
  const auto now = Clock::now();
  line = {key, line.key == key && !always ? std::max(line.paid_until, now) : now};
  return line.paid_until - now < allowance ? &line : nullptr;
}

bool tell(Line& line, PyObject* error, bool is_native) {
  const Unwatched own;
  PyObject* said =
      PyObject_CallFunctionObjArgs(callback, error, is_native ? Py_True : Py_False, nullptr);
  line.paid_until += said == Py_True ? useful_cost : useless_cost;
  Py_XDECREF(said);
  if (said == nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0) return false;
  PyErr_Clear();
  return true;
}

bool is_any_of(PyObject* error, std::initializer_list<PyObject*> kinds) {
  const auto matches = [&](PyObject* kind) { return PyErr_GivenExceptionMatches(error, kind); };
  return std::any_of(kinds.begin(), kinds.end(), matches);
}

void error_was_set(bool about_memory) {
  // Not a TypeError: PyTorch sets one and clears it again for `tensor == None`.
  if (!watching() ||
      !is_any_of(PyErr_Occurred(), {PyExc_RuntimeError, PyExc_IndexError, PyExc_ValueError})) {
    return;
  }
  PyObject *type = nullptr, *error = nullptr, *traceback = nullptr;
  PyErr_Fetch(&type, &error, &traceback);
  PyFrameObject* frame = PyEval_GetFrame();
  Line* line = frame != nullptr ? admit(mixed(0, frame, PyFrame_GetLineNumber(frame)), about_memory)
                                : nullptr;
  if (line != nullptr) PyErr_NormalizeException(&type, &error, &traceback);
  if (line == nullptr || tell(*line, error, /*is_native=*/true)) {
    return PyErr_Restore(type, error, traceback);
  }
  for (PyObject* each : {type, error, traceback}) Py_XDECREF(each);
}

void set_string(PyObject* type, const char* text) {
  if (type == PyExc_RuntimeError && std::strstr(text, refusal_text) != nullptr) type = refusal_type;
  next_set_string(type, text);
  error_was_set(type == refusal_type || std::strstr(text, " to allocate ") != nullptr);
}

void set_object(PyObject* type, PyObject* value) {
  next_set_object(type, value);
  error_was_set(type == refusal_type);
}

}  // namespace

bool hook_errors(PyObject* on_error, PyObject* out_of_memory) {
  callback = on_error;
  refusal_type = out_of_memory;
  record::rebind("libtorch_python.so", "PyErr_SetObject", set_object, next_set_object);
  return record::rebind("libtorch_python.so", "PyErr_SetString", set_string, next_set_string);
}

bool error_reached_frame(PyObject* error) {
  if (!is_any_of(error, {PyExc_RuntimeError, PyExc_IndexError, PyExc_ValueError, PyExc_TypeError,
                         PyExc_AssertionError}) ||
      !watching()) {
    return true;
  }
  PyObject* traceback = PyException_GetTraceback(error);
  if (traceback == nullptr) return true;
  auto* const newest = reinterpret_cast<PyTracebackObject*>(traceback);
  PyTracebackObject* origin = newest;
  for (int depth = 0; depth < 64 && origin->tb_next != nullptr; ++depth) origin = origin->tb_next;
  const std::uint64_t key =
      mixed(mixed(1, origin->tb_frame, origin->tb_lasti), newest->tb_frame, newest->tb_lasti);
  Py_DECREF(traceback);
  Line* line = admit(key, is_any_of(error, {refusal_type}));
  return line == nullptr || tell(*line, error, /*is_native=*/false);
}

}  // namespace plainfault::python
