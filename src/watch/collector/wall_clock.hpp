#pragma once

#include <chrono>

namespace plainfault::watch {

/// Seconds since the epoch, as a record's times are.
[[nodiscard]] inline double wall_clock() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace plainfault::watch
