// Which frames of a stack a report names.
#pragma once

#include "watch/collector/code.hpp"

namespace plainfault::watch {

struct Caller {
  /// The one to name if there is room for only one. A library such as CLBlast works on behalf of
  /// the code that the user can change.
  [[nodiscard]] const Frame& frame() const { return with_source ? *with_source : innermost; }

  Frame innermost;
  std::optional<Frame> with_source;  ///< If that one is in a library without source lines.
  std::vector<Frame> outer;          ///< The callers of those, as far as the code is the user's.
};

/// Reads no interpreter's files, and not the C library.
[[nodiscard]] Caller caller_of(const Code& code, ListView<std::uint64_t> places);

/// Caller::frame(), or nothing if there are no places.
[[nodiscard]] inline std::optional<Frame> frame_to_name(const Code& code,
                                                        ListView<std::uint64_t> places) {
  if (places.empty()) return std::nullopt;
  return caller_of(code, places).frame();
}

/// The stack of a launch of `kernel`, with no wrappers. Unless `is_whole`, one in Python has no
/// native frames, since reading the symbols of PyTorch's libraries takes a while.
[[nodiscard]] std::vector<Frame> frames_of_launch(const Code& code, ListView<std::uint64_t> places,
                                                  std::string_view kernel, bool is_whole);

}  // namespace plainfault::watch
