#pragma once

#include "watch/launcher/libraries.hpp"

namespace plainfault::watch {

/// NVIDIA's OpenCL loader ignores layers. If the native program `file` would get such a loader,
/// child processes get the system's in its place. Where that cannot be done, it says so on stderr,
/// and gives false.
[[nodiscard]] bool swap_opencl_loader(const std::string& file, LinkFolder& links);

}  // namespace plainfault::watch
