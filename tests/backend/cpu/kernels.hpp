#pragma once

#include <plainfault/kernel.h>

#include <cstdint>
#include <map>
#include <string>

namespace plainfault::conformance {

using Kernel = void (*)(Channel faults, const std::int64_t* ints, const float* floats,
                        float* result);
using Kernels = std::map<std::string, Kernel>;

Kernels plain_kernels();
Kernels fast_math_kernels();
Kernels no_reporting_kernels();

enum class Build;
Kernels c_kernels(Build build);

}  // namespace plainfault::conformance
