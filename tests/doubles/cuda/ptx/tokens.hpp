// Splits PTX into words and marks. A word keeps its dots, as in "ld.global.f32" and "%tid.x".
#pragma once

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <string>
#include <string_view>

namespace cuda_double::ptx {

class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { advance(); }

  /// Empty at the end.
  std::string_view peek() const { return next_; }
  int line() const { return line_; }

  std::string_view take() {
    if (next_.empty()) fail("the text ends too soon");
    const std::string_view taken = next_;
    advance();
    return taken;
  }

  bool accept(std::string_view token) { return next_ == token && !take().empty(); }

  void expect(std::string_view token) {
    if (!accept(token)) fail("expected " + std::string(token) + " before " + std::string(next_));
  }

  void skip_past(std::string_view token) {
    while (take() != token) {
    }
  }

  void skip_line() {
    for (const int start = line_; !next_.empty() && line_ == start;) advance();
  }

  [[noreturn]] void fail(const std::string& why) const {
    throw std::runtime_error("line " + std::to_string(line_) + ": " + why);
  }

 private:
  static bool in_word(unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '$' || c == '%' || c == '.';
  }

  std::string_view cut(std::size_t length) {
    const std::string_view piece = rest_.substr(0, length);
    rest_.remove_prefix(piece.size());
    line_ += static_cast<int>(std::count(piece.begin(), piece.end(), '\n'));
    return piece;
  }

  void skip_blanks() {
    while (!rest_.empty()) {
      if (rest_.substr(0, 2) == "//") {
        cut(rest_.find('\n'));
      } else if (rest_.substr(0, 2) == "/*") {
        cut(std::min(rest_.find("*/", 2), rest_.size()) + 2);
      } else if (std::isspace(static_cast<unsigned char>(rest_[0])) != 0) {
        cut(1);
      } else {
        return;
      }
    }
  }

  void advance() {
    skip_blanks();
    std::size_t length = 1;
    if (rest_.substr(0, 1) == "\"") {
      length = std::min(rest_.find('"', 1), rest_.size()) + 1;
    } else if (!rest_.empty() && in_word(rest_[0])) {
      // ".reg.b32" is two directives.
      const bool directive = rest_[0] == '.';
      while (length < rest_.size() && !(directive && rest_[length] == '.')) {
        if (rest_.substr(length, 2) == "::") {
          length += 2;
        } else if (in_word(rest_[length])) {
          ++length;
        } else {
          break;
        }
      }
    }
    next_ = cut(length);
  }

  std::string_view rest_, next_;
  int line_ = 1;
};

}  // namespace cuda_double::ptx
