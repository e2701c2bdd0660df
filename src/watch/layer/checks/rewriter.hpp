#pragma once

#include "instrument/exchange.hpp"

namespace plainfault::bounds {

inline constexpr char rewriter_name[] = "plainfault-rewriter";

/// Runs plainfault-rewriter. If that fails or crashes, the result is a refusal and `answered` is
/// false.
rewriter::Rewritten run_rewriter(const rewriter::RewriteRequest& request, bool& answered);

}  // namespace plainfault::bounds
