#pragma once

#include <plainfault/fault/fault.hpp>

#include <cstdint>
#include <optional>
#include <string>

#include "fault/words.hpp"

namespace plainfault::detail {

/// One record of a channel. The fault's count, launch and `thread_is_first` are not yet set.
struct ChannelRecord {
  Fault fault;
  /// The site's stored text, which is the same for each copy of one check.
  std::string site;
  std::uint64_t failures = 0;
  std::uint32_t arrival = 0;
  /// The linear index of the lowest thread that failed, and of the one whose values are shown.
  std::uint32_t first_order = 0;
  std::uint32_t shown_order = 0;
};

/// Nothing if the record is unused or cannot be verified. Clears `sound` on any sign of damage.
std::optional<ChannelRecord> read_record(Words channel, std::uint32_t index, bool& sound);

}  // namespace plainfault::detail
