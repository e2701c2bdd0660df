// The layout of the evidence under a report's first line: a column of headings, and their lines.
#pragma once

#include <plainfault/core/text.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace plainfault::text {

/// Starts a line of evidence under `heading`, or under the last one if that is empty.
void start_line(const Sink& out, std::string_view heading);

struct Row {
  std::string heading;
  std::vector<std::string> lines;
};

/// Undoes the layout, to show the same rows in another medium.
[[nodiscard]] std::vector<Row> rows_of(std::string_view evidence);

/// A text of several lines, such as a build log, with its other control characters escaped.
[[nodiscard]] std::string escape_lines(std::string_view lines);

/// Takes a line, and its LF or CRLF, off the front of `lines`.
std::string_view take_line(std::string_view& lines);

}  // namespace plainfault::text
