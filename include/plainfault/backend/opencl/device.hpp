#pragma once

#include <plainfault/backend/opencl/handle.hpp>
#include <plainfault/memory/limits.hpp>
#include <vector>

namespace plainfault::opencl {

/// Every device of every platform. With no driver installed there are none.
[[nodiscard]] std::vector<cl_device_id> devices();

/// The device's name and limits. Throws DriverError.
[[nodiscard]] DeviceProfile profile(cl_device_id device);

/// A new queue on the first GPU, or else the first device, for a program that has no queue yet. All
/// such queues share one context, which lasts as long as the process. Throws DriverError.
[[nodiscard]] Handle<cl_command_queue> default_queue(cl_command_queue_properties properties = 0);

}  // namespace plainfault::opencl
