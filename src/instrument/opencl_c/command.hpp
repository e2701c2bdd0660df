#pragma once

#include <optional>

namespace plainfault::rewriter {

/// Gives the exit status, or nothing if the arguments are not for OpenCL C.
std::optional<int> run_on_opencl_c(int argc, char** argv);

}  // namespace plainfault::rewriter
