#include "text/rows.hpp"

#include <algorithm>

namespace plainfault::text {
namespace {

constexpr std::string_view margin = "           ";
constexpr std::size_t indent = 2;

}  // namespace

void start_line(const Sink& out, std::string_view heading) {
  out.write('\n');
  out.write(margin.substr(0, indent));
  out.write(heading);
  out.write(margin.substr(std::min(indent + heading.size(), margin.size())));
}

std::vector<Row> rows_of(std::string_view evidence) {
  std::vector<Row> rows;
  while (!evidence.empty()) {
    std::string_view line = take_line(evidence);
    const std::string_view start = line.substr(0, margin.size());
    const bool headed = start.size() == margin.size() && start.back() == ' ' &&
                        start.find_first_not_of(' ') == indent;
    if (headed) {
      rows.push_back(
          {std::string(start.substr(0, start.find_last_not_of(' ') + 1).substr(indent)), {}});
    }
    if (rows.empty()) rows.emplace_back();
    if (headed || start == margin) line.remove_prefix(margin.size());
    rows.back().lines.emplace_back(line);
  }
  return rows;
}

std::string escape_lines(std::string_view lines) {
  std::string escaped;
  while (!lines.empty()) {
    write_escaped(escaped, take_line(lines));
    if (!lines.empty()) escaped += '\n';
  }
  return escaped;
}

std::string_view take_line(std::string_view& lines) {
  std::string_view line = lines.substr(0, lines.find('\n'));
  lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  if (!line.empty() && line.back() == '\r') line.remove_suffix(1);
  return line;
}

}  // namespace plainfault::text
