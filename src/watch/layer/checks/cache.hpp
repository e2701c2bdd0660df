// Rewritten programs on disk. A cache that is missing, full or damaged only costs time.
#pragma once

#include <optional>
#include <string_view>

#include "instrument/exchange.hpp"

namespace plainfault::bounds {

/// `key` is an encoded request, or the binary that the driver made of the user's own source.
std::optional<rewriter::Rewritten> find_cached(std::string_view key);
void store_cached(std::string_view key, const rewriter::Rewritten& rewritten);

}  // namespace plainfault::bounds
