#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace plainfault::spirv {

struct PassOptions {
  /// Taken off the front of each file name that starts with it.
  std::string strip_prefix;
  /// Keeps the source text and the line numbers that -g added.
  bool keep_source = false;
};

/// Gives each check of a shader its text, and removes the debugPrintfEXT calls that carried it. A
/// second run changes nothing. Throws std::runtime_error, with a reason that calls the module "it".
std::vector<std::uint32_t> embed_sites(std::vector<std::uint32_t> words,
                                       const PassOptions& options);

}  // namespace plainfault::spirv
