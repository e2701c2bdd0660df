// glslang 12.0, where char is signed, writes 0xFF in place of the bytes of a string that follow one
// past ASCII in the same word. UTF-8 never has that byte.
#pragma once

#include <string_view>

#include "instrument/spirv/module.hpp"

namespace plainfault::spirv {

inline constexpr char lost_byte = '\xFF';

/// Ends each string whose NUL was lost, without which the module is not valid.
void restore_string_ends(Words& words);

/// Takes a lost byte in `text` for any byte.
bool starts_with(std::string_view text, std::string_view prefix);

}  // namespace plainfault::spirv
