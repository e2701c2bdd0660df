// How every report writes a number. None of these uses the heap.
#pragma once

#include <plainfault/core/text.hpp>

#include <cstdint>

namespace plainfault::text {

using Phrase = FixedText<63>;

/// "2048" or "499,000".
Phrase number_text(std::uint64_t number);

/// "1 allocation" or "96 allocations".
Phrase count_text(std::uint64_t count, const char* noun);

/// "once", "4096 times" or "at least 100,000 times".
Phrase times_text(std::uint64_t count, bool exact);

/// "0x1a2b".
Phrase hex_text(std::uint64_t number);

}  // namespace plainfault::text
