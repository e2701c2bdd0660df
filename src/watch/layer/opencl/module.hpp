// How a module in a folder of its own adds to the OpenCL layer.
#pragma once

#include <CL/cl_icd.h>

#include <memory>

#include "watch/layer/journal.hpp"

namespace plainfault::layers::opencl {

/// Defining one at namespace scope enrols it. `install` is called once, and only in a process that
/// is watched. It gets the functions beneath it: it keeps a copy, and overwrites those that it
/// intercepts. An entry that is null must stay so.
///
/// Modules lie beneath the part that watches memory. So they see the real device, and the buffers
/// that they make for themselves are neither counted nor limited.
struct Module {
  explicit Module(void (*install)(cl_icd_dispatch& table));
};

/// Where the program made a buffer, sub-buffer or image, or the SVM that holds an address. Null
/// if that is not known.
[[nodiscard]] std::shared_ptr<const Stack> allocation_stack(const void* handle) noexcept;

}  // namespace plainfault::layers::opencl
