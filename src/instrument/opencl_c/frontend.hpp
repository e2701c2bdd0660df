// The two passes that need Clang. Both throw Refusal.
#pragma once

#include <map>
#include <set>
#include <string>

#include "instrument/opencl_c/build_options.hpp"
#include "instrument/opencl_c/source.hpp"

namespace clang {
class ASTContext;
}

namespace plainfault::rewriter {

/// What preprocessing depended on, apart from the request.
struct Dependencies {
  /// The driver's macros that were tested or used, and whether each was expanded.
  std::map<std::string, bool> macros;
  std::set<std::string> files;
};

/// Expands the user's macros and includes. The names that OpenCL C defines, such as FLT_MAX, are
/// left for the driver. `dependencies` is filled even if this throws.
Source preprocess(const RewriteRequest& request, const BuildOptions& options,
                  Dependencies& dependencies);

Parsed parse(const RewriteRequest& request, const BuildOptions& options, const Source& source);

/// The second half of parse(). The main file is the text of `source`.
Parsed lower(clang::ASTContext& context, const Source& source);

}  // namespace plainfault::rewriter
