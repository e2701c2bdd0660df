#pragma once

#include <string>

namespace plainfault::tokens {

/// The bytes of the .plainfault section of the ELF file at `path`. Throws with the reason if the
/// file cannot be read, is not ELF, or has no such section.
std::string read_token_section(const std::string& path);

}  // namespace plainfault::tokens
