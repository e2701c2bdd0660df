// Numbers of bytes, to text and from it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "text/counts.hpp"

namespace plainfault::text {

/// "44 bytes" or "931.3 GiB".
FixedText<15> size_text(std::uint64_t bytes);

/// As size_text(), but to the byte if it would otherwise read the same as `other`.
Phrase bytes_beside(std::uint64_t bytes, std::uint64_t other);

/// Reads a size such as "2GiB", "2 gb", "1.5G" or "4096". Every unit is a power of 1024, as memory
/// is sold. Gives nothing for part of a byte with no larger unit, or unless it comes to at least 1
/// byte and less than 2^63.
[[nodiscard]] std::optional<std::uint64_t> parse_size(std::string_view given);

}  // namespace plainfault::text
