#pragma once

#include <string>
#include <vector>

#include "instrument/spirv/module.hpp"

namespace plainfault::spirv {

/// One check, as PF_DETAIL_KERNEL_SITE in kernel/glsl_channel.h left it. The pointers are into the
/// module.
struct ShaderSite {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  std::string format;

  /// The debugPrintfEXT that carries the format.
  Instruction* marker = nullptr;
  /// The call of pf_unknown_site.
  Instruction* placeholder = nullptr;
  /// The call that writes the site's text: a helper check, or the end of a report.
  Instruction* report = nullptr;
};

/// Throws std::runtime_error if a site cannot be read, or its format does not match its values.
std::vector<ShaderSite> find_sites(Module& module);

}  // namespace plainfault::spirv
