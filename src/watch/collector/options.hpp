#pragma once

#include <plainfault/memory/limits.hpp>

#include <string>
#include <vector>

namespace plainfault::tools {

/// What the user asked of `plainfault run`.
struct RunOptions {
  std::vector<std::string> command;
  std::string output;
  std::string page;
  std::uint64_t memory_limit = 0;
  DeviceProfile profile;
  std::uint64_t fail_allocation = 0;
  int fault_status = 1;
  bool quiet = false;
};

}  // namespace plainfault::tools
