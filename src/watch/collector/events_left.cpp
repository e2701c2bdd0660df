#include "watch/collector/events_left.hpp"

#include <plainfault/core/format.hpp>

#include "memory/containers/largest.hpp"
#include "text/counts.hpp"
#include "text/rows.hpp"
#include "watch/collector/caller.hpp"

namespace plainfault::watch {

void EventsLeft::take(const journal::EventsLeft& left, ListView<std::uint64_t> places) {
  constexpr std::size_t most_places = 10000;
  total_ += left.count;
  if (by_place_.size() < most_places) {
    by_place_[{left.call, {places.begin(), places.end()}}] += left.count;
  }
}

std::string EventsLeft::summary(const Code& code) const {
  if (total_ == 0) return {};
  std::string text;
  format_to(text, "plainfault: {} never released; some drivers keep an event's buffers",
            {text::count_text(total_, "OpenCL event")});
  memory::Largest<const decltype(by_place_)::value_type*, 3> largest;
  for (const auto& each : by_place_) largest.offer(&each, each.second);
  for (const auto* each : largest) {
    const auto& [call, stack] = each->first;
    text::start_line(text, "");
    format_to(text, "{} from {}, in {}",
              {text::number_text(each->second), call, frame_text(caller_of(code, stack).frame())});
  }
  return text + '\n';
}

}  // namespace plainfault::watch
