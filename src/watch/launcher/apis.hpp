#pragma once

#include <string>
#include <vector>

namespace plainfault::watch {

/// An API that a run can watch.
struct Api {
  const char* name;
  bool is_built;
  /// Sets the variables that make child processes load the layer, which is in `folder`.
  void (*inject)(const std::string& folder);
  /// What lists its drivers, for a user whose program was not seen.
  const char* driver_tool;
};

[[nodiscard]] std::vector<Api> apis(bool with_cuda);

}  // namespace plainfault::watch
