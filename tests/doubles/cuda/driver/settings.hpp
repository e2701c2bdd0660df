// What the environment asks of the double. README.md describes each variable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace cuda_double {

struct Fault {
  std::string kernel;
  std::uint64_t launch = 1;
  int error = 0;
  double hang_seconds = 0;
  std::uint64_t matched = 0;
};

struct Settings {
  std::vector<Fault> faults;
  /// Which of the two devices each ordinal is.
  std::vector<int> visible;
  std::size_t device_bytes, context_bytes;
  int version, init_error, unavailable = 0;
  bool blocking;
  /// A file descriptor, or -1.
  int trace;
  std::string run_ptx, stray_log, ptx_folder;
};

Settings read_settings();

void trace(const std::string& line);

}  // namespace cuda_double
