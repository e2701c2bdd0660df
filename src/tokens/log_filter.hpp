#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "tokens/site_table.hpp"

namespace plainfault::tokens {

/// Replaces the tokens in a log with their text, and leaves every other byte as it is. A token that
/// cannot be decoded stays, with the reason after it.
class LogFilter {
 public:
  /// `sites` must outlive the filter.
  explicit LogFilter(const SiteTable& sites) : sites_(sites) {}

  /// Takes the log's next bytes, and gives all the output that is now certain. It holds back only
  /// what may be the start of a token, so that a prompt with no newline still shows.
  std::string feed(std::string_view bytes);

  /// Gives the rest, at the end of the log.
  std::string finish();

  std::size_t undecoded() const { return undecoded_; }

 private:
  std::string drain(bool at_end);

  /// Writes the text for the token that starts `rest` and is at most `length` long. Gives the
  /// number of bytes used.
  std::size_t replace(std::string_view rest, std::size_t length, std::string& output);

  const SiteTable& sites_;
  std::string pending_;
  std::size_t undecoded_ = 0;
};

}  // namespace plainfault::tokens
