#include "tokens/log_filter.hpp"

#include <algorithm>

#include "tokens/token_text.hpp"

namespace plainfault::tokens {
namespace {

constexpr std::string_view mark = "@pf";
constexpr std::size_t head = mark.size() + 1;  // With the version.
constexpr std::size_t longest_token = 1 << 16;
// Anything shorter that fails to decode is more likely other text, such as an address.
constexpr std::size_t shortest_damaged_token = head + 6;

/// How many bytes at the start of `text` could belong to a token.
std::size_t token_length(std::string_view text) {
  const auto fits = [](std::size_t position, char letter) {
    if (position < mark.size()) return letter == mark[position];
    if (position == mark.size()) return letter >= '1' && letter <= '9';
    return (letter >= 'a' && letter <= 'p') || (letter >= 'A' && letter <= 'P');
  };
  std::size_t length = 0;
  while (length < std::min(text.size(), longest_token) && fits(length, text[length])) ++length;
  return length;
}

const char* reason(char version, TokenText::Outcome outcome) {
  if (version != '1') return "this token needs a newer plainfault";
  if (outcome == TokenText::Outcome::unknown) return "this token is not from this firmware";
  if (outcome == TokenText::Outcome::ambiguous) return "two checks in this firmware share this id";
  return "this token is damaged or cut short";
}

}  // namespace

std::string LogFilter::feed(std::string_view bytes) {
  pending_ += bytes;
  return drain(false);
}

std::string LogFilter::finish() { return drain(true); }

std::string LogFilter::drain(bool at_end) {
  std::string output;
  std::string_view rest = pending_;
  for (;;) {
    const std::string_view plain = rest.substr(0, rest.find(mark[0]));
    output += plain;
    rest.remove_prefix(plain.size());
    const std::size_t length = token_length(rest);
    if (rest.empty() || (length == rest.size() && !at_end)) break;
    rest.remove_prefix(replace(rest, length, output));
  }
  pending_.erase(0, pending_.size() - rest.size());
  return output;
}

std::size_t LogFilter::replace(std::string_view rest, std::size_t length, std::string& output) {
  TokenText token;
  if (length > head && rest[mark.size()] == '1') {
    token = decode_token(rest.substr(head, length - head), sites_);
    length = head + token.length;
  }
  if (token.outcome == TokenText::Outcome::decoded) {
    const bool crlf = rest.substr(length, 1) == "\r";
    for (const char letter : token.text) {
      if (letter == '\n' && crlf) output += '\r';
      output += letter;
    }
    return length;
  }
  output += rest.substr(0, length);
  if (length >= shortest_damaged_token) {
    ++undecoded_;
    output += std::string(" [plainfault: ") + reason(rest[mark.size()], token.outcome) + "]";
  }
  return length;
}

}  // namespace plainfault::tokens
