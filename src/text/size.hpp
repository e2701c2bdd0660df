#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace plainfault::text {

/// Reads a size such as "2GiB", "2 gb", "1.5G" or "4096". Every unit is a power of 1024, as memory
/// is sold. Gives nothing unless it comes to at least 1 byte and less than 2^63.
[[nodiscard]] std::optional<std::uint64_t> parse_size(std::string_view text);

}  // namespace plainfault::text
