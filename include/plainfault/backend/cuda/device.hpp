#pragma once

#include <plainfault/fault/error.hpp>
#include <plainfault/memory/limits.hpp>

namespace plainfault::cuda {

/// How many devices there are. With none it throws DriverError, which says what is missing. So
/// it does if the program's runtime has another major version than this library was built with.
[[nodiscard]] int device_count();

/// A device's name and total memory. It creates no context. Throws DriverError.
[[nodiscard]] DeviceProfile profile(int device);

}  // namespace plainfault::cuda
