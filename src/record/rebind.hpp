// Redirects the calls that one loaded library makes to a function. It needs none of that library's
// headers, so one build serves each of its versions.
#pragma once

#include <string_view>

namespace plainfault::record {

/// Makes each loaded library whose file's name starts with `library` call `replacement` in place of
/// `symbol`, for good. It first stores in `original` the function that they called. Gives false if
/// none imports the symbol, or if the platform is not 64-bit Linux. Call it once for a symbol.
bool rebind(std::string_view library, const char* symbol, void* replacement, void** original);

/// Stores a pointer in a loaded library, even in a part that the loader has made read-only.
bool replace_pointer(void** slot, void* function);

template <class Function>
bool rebind(std::string_view library, const char* symbol, Function* replacement,
            Function*& original) {
  return rebind(library, symbol, reinterpret_cast<void*>(replacement),
                reinterpret_cast<void**>(&original));
}

}  // namespace plainfault::record
