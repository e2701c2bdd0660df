// What the driver's double exports besides NVIDIA's API, for a test in the same process.
#pragma once

#include <cstddef>

namespace cuda_double {

struct Shape {
  unsigned grid[3], block[3], shared_bytes;
};

/// Stands in for a kernel's device code. It returns 0, or the sticky error that the kernel gives.
using Body = int (*)(const void* closure, const Shape& shape, const char* parameters);

}  // namespace cuda_double

#pragma GCC visibility push(default)
extern "C" {

/// Has each launch of a CUfunction or a CUkernel run `body`, which must not call the driver.
void cuda_double_set_body(void* function, cuda_double::Body body, const void* closure);

/// Sets the sticky error of a device's primary context. 0 clears it.
void cuda_double_set_sticky(int device, int error);

/// Has every call but cuDriverGetVersion give `error`, unless that is 0, and sets the version.
void cuda_double_set_driver(int error, int version);

/// How many allocations of any kind are live.
std::size_t cuda_double_allocations();
}
#pragma GCC visibility pop
