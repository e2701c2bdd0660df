#pragma once

#include <plainfault/memory/limits.hpp>

#include <string>
#include <vector>

#include "watch/collector/suppressions.hpp"
#include "watch/journal/ring.hpp"

namespace plainfault::watch {

/// What the user asked of `plainfault run`.
struct RunOptions {
  std::vector<std::string> command;
  std::string output;
  std::string output_folder;  ///< If given, `output` is a new file in it.
  std::string page;
  std::uint64_t memory_limit = 0;
  DeviceProfile profile;
  std::uint64_t fail_allocation = 0;
  journal::Checking checking;
  journal::Following following;
  bool check_finite = false;
  Suppressions suppressions;
  int fault_status = 1;
  bool is_rank = false;  ///< Whether `fault_status` is 0 only since this is one rank of a job.
  bool strict = false;
  bool quotes_source = true;
  bool quiet = false;

  /// The launcher adds these, for the summary of a run that saw none of them.
  struct Watched {
    std::string name;
    bool is_built;
    std::string driver_tool;
  };
  std::vector<Watched> apis;
  /// What the launcher knows will not be seen.
  std::vector<std::string> gaps;
};

}  // namespace plainfault::watch
