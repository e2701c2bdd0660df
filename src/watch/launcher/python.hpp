#pragma once

#include "watch/collector/options.hpp"

namespace plainfault::watch {

/// Sets the variables by which PyTorch, if a child imports it, starts the Python package.
void inject_python(const RunOptions& options, const std::string& helpers, bool sees_cuda);

}  // namespace plainfault::watch
