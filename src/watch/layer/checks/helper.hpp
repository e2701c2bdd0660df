// Work that could crash is given to a process of its own.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace plainfault::bounds {

struct Reply {
  /// Why the helper could not be started; empty if it was.
  std::string failure;
  /// All that it wrote to its stdout and stderr.
  std::string text;
};

/// The path of one of the command's own programs.
std::string helper_file(const char* name);

/// Runs `command` with `question` as its input, and waits for it to end.
Reply ask_helper(const std::vector<std::string>& command,
                 const std::vector<std::string>& environment, std::string_view question);

}  // namespace plainfault::bounds
