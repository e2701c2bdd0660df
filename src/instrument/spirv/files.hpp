// The pass over files, as both `plainfault spirv` and plainfault-spirv run it.
#pragma once

#include <string>

#include "instrument/spirv/pass.hpp"

namespace plainfault::spirv {

struct PassFiles {
  std::string input;
  std::string output;
  /// If it is not empty, the words are also written there as text, for a C array.
  std::string initializer;
};

/// Throws std::runtime_error, with a message that names the file.
void embed_sites(const PassFiles& files, const PassOptions& options);

}  // namespace plainfault::spirv
