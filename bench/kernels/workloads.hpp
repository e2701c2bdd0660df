// The inputs for kernels.inc, and the comparison that each back end's benchmark makes with them.
#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace plainfault::bench {

enum class Variant {
  /// CHECKED is 0.
  unchecked,
  /// CHECKED is 1 and PF_REPORTING is 0, so each check is a bare `if`.
  silent,
  checked,
};

/// Valid, seeded inputs for one kernel. No array is empty.
struct Workload {
  std::string kernel;
  /// A multiple of 256.
  std::size_t threads = 0;
  std::int32_t size = 0;
  std::int32_t width = 1;
  std::size_t result_count = 0;
  std::vector<float> floats;
  std::vector<float> weights = {0};
  std::vector<std::int64_t> ints = {0};
  std::vector<std::int32_t> offsets = {0};
};

/// How many launches a GPU gets to one wait, since a kernel takes it little longer than a wait
/// does.
inline constexpr int gpu_launches = 10;

/// The text of kernels.inc.
std::string kernel_source();

/// Puts a workload on the device, and gives a function that runs one variant and waits for it.
using Prepare = std::function<std::function<void(Variant)>(const Workload&)>;

/// For each kernel, registers "<backend>/<kernel>/over_unchecked" and ".../over_silent", whose
/// "ratio" is the checked variant's time over that one's, and then ".../geometric_mean/...",
/// which has the Slowdowns' mean as its "ratio", and their "worst" with that kernel as its label.
bool register_kernel_benchmarks(const std::string& backend, const Prepare& prepare);

}  // namespace plainfault::bench
