#include "watch/collector/access_fault.hpp"

#include <algorithm>
#include <sstream>

#include "memory/phrases.hpp"

namespace plainfault::bounds {
namespace {

using memory::count_text;
using memory::start_line;
using rewriter::Finding;

__extension__ using Wide = __int128;

std::int64_t element_at(Wide byte, std::uint64_t size) {
  return static_cast<std::int64_t>(byte / size - (byte % size < 0 ? 1 : 0));
}

// A library such as CLBlast launches on behalf of the code that the user can change.
std::string caller_text(const std::vector<Frame>& frames) {
  if (frames.empty()) return {};
  const auto own = std::find_if(frames.begin(), frames.end(),
                                [](const Frame& frame) { return !frame.file.empty(); });
  return frame_text(own != frames.end() ? *own : frames[0]);
}

std::string message_of(const Finding& fault) {
  const char* access = fault.site.writes ? "write" : "read";
  std::string text;
  if (fault.object.name.empty()) {
    format_to(text, "{} of {} is through a null pointer",
              {access, count_text(fault.bytes, "byte")});
    return text;
  }
  const std::uint64_t element = std::max<std::uint64_t>(fault.object.element_size, 1);
  const std::int64_t first = element_at(fault.offset, element);
  const std::int64_t last = element_at(Wide{fault.offset} + fault.bytes - 1, element);
  if (first == last) {
    format_to(text, "{} at index {}", {access, first});
  } else {
    format_to(text, "{} at indices {} to {}", {access, first, last});
  }
  // What is not a name is a description, such as "a string literal".
  const bool is_name = fault.object.name.find(' ') == std::string::npos;
  format_to(text,
            is_name ? " is out of bounds for \"{}\" with {}" : " is out of bounds for {} with {}",
            {fault.object.name, count_text(fault.size / element, "element")});
  if (const std::uint64_t rest = fault.size % element; rest != 0) {
    format_to(text, " of {} bytes, and {} over", {element, count_text(rest, "byte")});
  }
  return text;
}

}  // namespace

RecordedFault describe(const Finding& fault, const std::vector<std::vector<Frame>>& stacks) {
  const rewriter::Line& line = fault.site.line;
  RecordedFault recorded;
  recorded.kind = "out_of_bounds";
  recorded.message = message_of(fault);
  recorded.count = fault.count;
  recorded.kernel = fault.subject;
  recorded.file = line.file;
  recorded.function = fault.site.function;
  recorded.line = line.number;
  recorded.access = fault.site.writes ? "write" : "read";
  recorded.buffer = fault.object.name;

  std::string text;
  start_line(text, "at");
  format_to(text, "{}, {}:{}", {recorded.function, line.file, line.number});
  start_line(text, "source");
  std::string source = line.text;
  std::replace(source.begin(), source.end(), '\t', ' ');
  write_escaped(text, source);
  start_line(text, "failed");
  if (fault.count == 1) {
    text += "once, ";
  } else {
    format_to(text, "{}{}, {} ",
              {fault.count_is_exact ? "" : "at least ", count_text(fault.count, "time"),
               fault.thread_is_first ? "first" : "one of them"});
  }
  format_to(text, "in work-item ({}, {}, {})", {fault.thread[0], fault.thread[1], fault.thread[2]});
  start_line(text, "launch");
  format_to(text, "#{} \"{}\"", {fault.launch, fault.subject});
  if (!stacks.empty()) memory::write_place(text, {}, {}, caller_text(stacks[0]));
  if (stacks.size() > 1 && !stacks[1].empty()) {
    start_line(text, "buffer");
    format_to(text, "{}, allocated in {}", {bytes_text(fault.size), caller_text(stacks[1])});
  }
  recorded.details = text.substr(1);
  return recorded;
}

std::string kernels_text(const std::string& names) {
  constexpr std::size_t shown = 2;
  std::istringstream list(names);
  std::string text;
  std::size_t count = 0;
  for (std::string name; std::getline(list, name, ';'); ++count) {
    if (count < shown) format_to(text, count == 0 ? "\"{}\"" : ", \"{}\"", {name});
  }
  if (count > shown) format_to(text, " and {} more", {count - shown});
  return count != 0 ? text : "a program with no kernel";
}

}  // namespace plainfault::bounds
