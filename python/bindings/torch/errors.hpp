// Tells Python of errors as they are raised. Libraries raise and catch some on every call, to probe
// for a feature, so each line is heard only so often. All of this needs the GIL.
#pragma once

#include <Python.h>

namespace plainfault::python {

/// Calls `on_error(error, is_native)`, which gives whether it had anything to say, and gives a
/// refusal the type `out_of_memory`. Gives whether the errors of PyTorch's C++ are hooked. Call it
/// once, with objects that are never freed.
bool hook_errors(PyObject* on_error, PyObject* out_of_memory);

/// For the RAISE event of sys.monitoring. Gives false if an interrupt has taken the error's place.
bool error_reached_frame(PyObject* error);

}  // namespace plainfault::python
