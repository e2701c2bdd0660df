#include "watch/collector/access_fault.hpp"

#include <algorithm>

#include "memory/phrases.hpp"

namespace plainfault::watch {
namespace {

using journal::BadAccess;
using memory::count_text;
using memory::start_line;

__extension__ using Wide = __int128;

std::int64_t element_at(Wide byte, std::uint64_t size) {
  return static_cast<std::int64_t>(byte / size - (byte % size < 0 ? 1 : 0));
}

std::string message_of(const BadAccess& fault) {
  const char* access = fault.writes != 0 ? "write" : "read";
  std::string text;
  if (fault.buffer.empty()) {
    format_to(text, "{} of {} is through a null pointer",
              {access, count_text(fault.bytes, "byte")});
    return text;
  }
  const std::uint64_t element = std::max<std::uint64_t>(fault.element_size, 1);
  const std::int64_t first = element_at(fault.offset, element);
  const std::int64_t last = element_at(Wide{fault.offset} + fault.bytes - 1, element);
  if (first == last) {
    format_to(text, "{} at index {}", {access, first});
  } else {
    format_to(text, "{} at indices {} to {}", {access, first, last});
  }
  // What is not a name is a description, such as "a string literal".
  const bool is_name = fault.buffer.find(' ') == std::string::npos;
  format_to(text,
            is_name ? " is out of bounds for \"{}\" with {}" : " is out of bounds for {} with {}",
            {fault.buffer, count_text(fault.size / element, "element")});
  if (const std::uint64_t rest = fault.size % element; rest != 0) {
    format_to(text, " of {} bytes, and {} over", {element, count_text(rest, "byte")});
  }
  return text;
}

}  // namespace

RecordedFault describe(const BadAccess& fault, const std::optional<Frame>& launched,
                       const std::optional<Frame>& allocated) {
  RecordedFault recorded;
  recorded.kind = "out_of_bounds";
  recorded.message = message_of(fault);
  recorded.count = fault.count;
  recorded.kernel = fault.kernel;
  recorded.file = fault.file;
  recorded.function = fault.function;
  recorded.line = fault.line;
  recorded.access = fault.writes != 0 ? "write" : "read";
  recorded.buffer = fault.buffer;

  std::string text;
  start_line(text, "at");
  format_to(text, "{}, {}:{}", {recorded.function, fault.file, fault.line});
  start_line(text, "source");
  std::string source = fault.source;
  std::replace(source.begin(), source.end(), '\t', ' ');
  write_escaped(text, source);
  start_line(text, "failed");
  if (fault.count == 1) {
    text += "once, ";
  } else {
    format_to(text, "{}{}, {} ",
              {fault.count_is_exact != 0 ? "" : "at least ", count_text(fault.count, "time"),
               fault.thread_is_first != 0 ? "first" : "one of them"});
  }
  format_to(text, "in work-item ({}, {}, {})", {fault.thread[0], fault.thread[1], fault.thread[2]});
  start_line(text, "launch");
  format_to(text, "#{} \"{}\"", {fault.launch, fault.kernel});
  if (launched) memory::write_place(text, {}, {}, frame_text(*launched));
  if (allocated) {
    start_line(text, "buffer");
    format_to(text, "{}, allocated in {}", {bytes_text(fault.size), frame_text(*allocated)});
  }
  recorded.details = text.substr(1);
  return recorded;
}

std::string kernels_text(const std::vector<std::string>& names) {
  constexpr std::size_t shown = 2;
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), shown); ++i) {
    format_to(text, i == 0 ? "\"{}\"" : ", \"{}\"", {names[i]});
  }
  if (names.size() > shown) format_to(text, " and {} more", {names.size() - shown});
  return !names.empty() ? text : "a program with no kernel";
}

}  // namespace plainfault::watch
