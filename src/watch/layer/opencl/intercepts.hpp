// The parts of the OpenCL layer. Each overwrites some entries of the table that programs call.
#pragma once

#include <CL/cl_icd.h>

#include "backend/opencl/status.hpp"
#include "watch/layer/memory/device.hpp"

namespace plainfault::layers::opencl {

/// The functions beneath the whole layer. What the layer makes through these for itself is neither
/// counted nor limited.
inline cl_icd_dispatch driver;

/// The functions beneath the parts that watch memory.
inline cl_icd_dispatch next;

/// Leaves out a function that the loader is too old to have.
template <class Function>
void intercept(Function& entry, std::common_type_t<Function> replacement) {
  if (entry != nullptr) entry = replacement;
}

/// Whether a queued command was accepted. A map gives null if it fails, and the others a status.
inline bool succeeded(cl_int status) { return status == CL_SUCCESS; }
inline bool succeeded(const void* mapped) { return mapped != nullptr; }

void intercept_kernels(cl_icd_dispatch& table);
void intercept_for_checks(cl_icd_dispatch& table);
void intercept_unfinished(cl_icd_dispatch& table);
void intercept_queries(cl_icd_dispatch& table);
void intercept_allocations(cl_icd_dispatch& table);
void intercept_lifetimes(cl_icd_dispatch& table);
void intercept_events(cl_icd_dispatch& table);
void intercept_work(cl_icd_dispatch& table);

/// Null for a handle that the driver does not know. The devices of a context count as one.
Device* device_of(cl_context context) noexcept;
Device* device_of(cl_command_queue queue) noexcept;
Device* device_of(cl_event event) noexcept;

using plainfault::opencl::detail::driver_code;

}  // namespace plainfault::layers::opencl
