#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "tokens/site_table.hpp"

namespace plainfault::tokens {

struct TokenText {
  enum class Outcome { decoded, damaged, unknown, ambiguous };

  Outcome outcome = Outcome::damaged;
  std::string text;        ///< The lines that PF_TEXT writes, less the last newline.
  std::size_t length = 0;  ///< How many of the letters were the token's.
};

/// Decodes the version 1 token that starts `letters`, which are those after its "@pf1".
TokenText decode_token(std::string_view letters, const SiteTable& sites);

}  // namespace plainfault::tokens
