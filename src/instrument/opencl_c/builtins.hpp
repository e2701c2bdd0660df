#pragma once

#include <string_view>

#include "instrument/prover/tree.hpp"

namespace plainfault::rewriter {

/// Sets the `op` of a call to the built-in function `name`, and for a vector load or store its
/// `value` and `extent`. A function that is not known keeps Op::none.
void identify_builtin(std::string_view name, Node& call);

}  // namespace plainfault::rewriter
