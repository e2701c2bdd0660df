// Checks make a helper too large to inline, which brings out faults that inlining had hidden.
#pragma once

#include <vector>

#include "instrument/opencl_c/source.hpp"

namespace plainfault::rewriter {

/// Whether any kernel declares a `local` variable. A compiler may copy such a variable's constant
/// address into a `static` function. PoCL gives each work-group its own variable only within the
/// kernel, so that function would use another one. The copy must then call no `static` function,
/// unless it is always inlined.
[[nodiscard]] bool has_local_variables(const Tree& tree);

/// For each function, whether it is a kernel or may be called from one.
[[nodiscard]] std::vector<bool> reachable_functions(const Tree& tree);

/// Removes what would break a helper that is not inlined from its specifiers, the tokens
/// [begin, end). That is `static` unless `may_be_static`, and an `inline` that is left without
/// `static`, since such a function has no definition to call.
void make_callable(Source& source, Index begin, Index end, bool may_be_static);

}  // namespace plainfault::rewriter
