#include "record/upgrade.hpp"

#include <charconv>

#include "text/rows.hpp"

namespace plainfault::record {
namespace {

/// From `conv.cpp:88` or `conv.cpp:88, in "decoder"`.
void take_place(RecordedFault& fault, std::string_view place) {
  place = place.substr(0, place.find(", in \""));
  const std::size_t colon = place.rfind(':');
  const char* end = place.data() + place.size();
  std::uint32_t line = 0;
  if (colon == std::string_view::npos) return;
  const auto read = std::from_chars(place.data() + colon + 1, end, line);
  if (read.ec != std::errc() || read.ptr != end) return;
  fault.file = place.substr(0, colon);
  fault.line = line;
}

}  // namespace

void upgrade(RecordedFault& fault) {
  if (fault.check || fault.evidence || fault.device) return;
  for (const text::Row& row : text::rows_of(fault.details)) {
    if (row.heading == "source" && fault.source.empty()) fault.source = row.lines[0];
    if (row.heading == "at" && fault.file.empty()) take_place(fault, row.lines[0]);
  }
}

}  // namespace plainfault::record
