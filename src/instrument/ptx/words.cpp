#include "instrument/ptx/words.hpp"

#include <charconv>

#include "instrument/ptx/refusal.hpp"

namespace plainfault::ptx {

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::size_t past_string(std::string_view text, std::size_t quote) {
  for (std::size_t at = quote + 1; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') return at + 1;
  }
  throw Refusal("its PTX has a string with no end");
}

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at++;
    if (is_space(text[start])) continue;
    if (text[start] == '"') {
      at = past_string(text, start);
    } else if (text[start] == '.' || is_in_name(text[start])) {
      while (at < text.size() && is_in_name(text[at])) ++at;
    }
    words.push_back(text.substr(start, at - start));
  }
  return words;
}

std::vector<std::string_view> names_in(std::string_view text) {
  std::vector<std::string_view> names;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at++;
    if (text[start] != '.' && !is_in_name(text[start])) continue;
    while (at < text.size() && is_in_name(text[at])) ++at;
    if (text[start] != '.' && !is_digit(text[start]))
      names.push_back(text.substr(start, at - start));
  }
  return names;
}

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> items;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '(' || letter == '[' || letter == '{') ++depth;
    if (letter == ')' || letter == ']' || letter == '}') --depth;
    if (letter != ',' || depth != 0) continue;
    items.push_back(trimmed(text.substr(start, at - start)));
    start = at + 1;
  }
  if (const std::string_view last = trimmed(text.substr(start)); !last.empty())
    items.push_back(last);
  return items;
}

std::optional<std::int64_t> integer_in(std::string_view text) {
  bool is_negative = false;
  for (text = trimmed(text); starts_with(text, "-") || starts_with(text, "+");
       text = trimmed(text.substr(1)))
    is_negative ^= text[0] == '-';
  if (!text.empty() && text.back() == 'U') text.remove_suffix(1);
  int base = text.size() > 1 && text[0] == '0' ? 8 : 10;
  if (base == 8 && ((text[1] | 0x20) == 'x' || (text[1] | 0x20) == 'b')) {
    base = (text[1] | 0x20) == 'x' ? 16 : 2;
    text.remove_prefix(2);
  }
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base);
  if (stop != end || error != std::errc()) return std::nullopt;
  return static_cast<std::int64_t>(is_negative ? 0 - value : value);
}

unsigned bytes_of_type(std::string_view type) {
  if (starts_with(type, ".")) type.remove_prefix(1);
  if (starts_with(type, "bf")) type.remove_prefix(1);
  if (type.size() < 2 || std::string_view("bfsu").find(type[0]) == std::string_view::npos) return 0;
  const bool is_pair = type.size() > 3 && type.substr(type.size() - 2) == "x2";
  const auto bits = integer_in(type.substr(1, type.size() - (is_pair ? 3 : 1))).value_or(0);
  return bits >= 8 && bits <= 128 ? static_cast<unsigned>(bits / 8 * (is_pair ? 2 : 1)) : 0;
}

}  // namespace plainfault::ptx
