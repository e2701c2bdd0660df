#pragma once

#include "watch/launcher/libraries.hpp"

namespace plainfault::watch {

/// If the native program `file` would find CUDA's driver, child processes find the front in its
/// place, with that driver behind it, if it is `wanted`. Gives why CUDA will not be seen, or
/// nothing.
[[nodiscard]] std::string put_cuda_front(const std::string& file, const std::string& helpers,
                                         bool wanted, LinkFolder& links);

}  // namespace plainfault::watch
