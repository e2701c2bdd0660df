#include "watch/collector/caller.hpp"

#include <algorithm>

namespace plainfault::watch {
namespace {

Caller python_caller(const Code& code, ListView<std::uint64_t> places) {
  const auto* end = std::find_if_not(places.begin(), places.end(),
                                     [&](std::uint64_t place) { return code.is_python(place); });
  const std::vector<Frame> frames =
      code.frames({places.begin(), static_cast<std::size_t>(end - places.begin())});
  return {frames[0], std::nullopt, {frames.begin() + 1, frames.end()}};
}

}  // namespace

Caller caller_of(const Code& code, ListView<std::uint64_t> places) {
  if (!places.empty() && code.is_python(places[0])) return python_caller(code, places);
  // An interpreter's source lines are not the user's.
  const auto* end = std::find_if(places.begin(), places.end(), [&](const std::uint64_t& place) {
    return &place != places.begin() && code.role_of(place) != Code::Role::user;
  });
  Caller found;
  bool first = true;
  bool placed = false;
  for (Frame& frame :
       code.frames({places.begin(), static_cast<std::size_t>(end - places.begin())})) {
    const bool has_source = !frame.file.empty() && !is_wrapper(frame);
    if (std::exchange(first, false)) {
      found.innermost = std::move(frame);
    } else if (has_source && !placed) {
      found.with_source = std::move(frame);
      found.outer.clear();
    } else if (!is_wrapper(frame)) {
      found.outer.push_back(std::move(frame));
    }
    placed = placed || has_source;
  }
  return found;
}

std::vector<Frame> frames_of_launch(const Code& code, ListView<std::uint64_t> places,
                                    std::string_view kernel, bool is_whole) {
  const auto is_python = [&](std::uint64_t place) { return code.is_python(place); };
  if (const std::size_t python = std::count_if(places.begin(), places.end(), is_python);
      python != 0 && !is_whole)
    places = {places.begin(), python};
  std::vector<Frame> frames = code.frames(places);
  frames.erase(std::remove_if(frames.begin(), frames.end(), is_wrapper), frames.end());
  // nvcc gives the host a function of the kernel's own name, which only launches it.
  const auto bare = [](std::string_view name) {
    if (name.rfind("void ", 0) == 0) name.remove_prefix(5);
    return name.substr(0, name.find_first_of("<("));
  };
  if (frames.size() > 1 && !frames[0].module.empty() && !bare(kernel).empty() &&
      bare(frames[0].function) == bare(kernel))
    frames.erase(frames.begin());
  return frames;
}

}  // namespace plainfault::watch
