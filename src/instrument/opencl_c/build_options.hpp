#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace plainfault::rewriter {

/// What matters to the rewriter in the options of clBuildProgram.
struct BuildOptions {
  struct Macro {
    std::string name;
    /// The `#define` or `#undef` line.
    std::string directive;
    /// Drivers differ in what they make of quotes, so only the driver knows this macro's value.
    bool is_quoted = false;
  };

  std::vector<Macro> macros;
  std::vector<std::string> include_folders;
  /// From -cl-std, as "CL2.0"; empty if it is not given.
  std::string standard;
  bool single_precision_constants = false;
  /// An option that lets the compiler reorder floating-point arithmetic.
  std::string reordering;
  /// An option that could change the source's meaning in a way that is not known here.
  std::string unknown;
};

BuildOptions parse_build_options(std::string_view text);

}  // namespace plainfault::rewriter
