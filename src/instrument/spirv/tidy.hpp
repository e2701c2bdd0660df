#pragma once

#include "instrument/spirv/module.hpp"

namespace plainfault::spirv {

/// Removes what -g adds: source text, line numbers and the compiler's options. Names stay.
void remove_source(Module& module);

/// Removes a function's debug instructions, which would not be right for a copy of it.
void remove_non_semantic(const Module& module, Function& function);

/// Removes OpNop, the header's functions that nothing calls, and the strings, non-semantic
/// instruction sets and extension that nothing uses.
void remove_unused(Module& module);

}  // namespace plainfault::spirv
