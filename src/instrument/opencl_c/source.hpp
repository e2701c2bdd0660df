// The user's source after preprocessing, and what was parsed from it.
#pragma once

#include <cstddef>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "instrument/exchange.hpp"

namespace plainfault::rewriter {

/// The program cannot be rewritten, and what() says why.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Token {
  /// A directive that the driver must see, such as a pragma, is one token with its newlines.
  std::string text;
  Index line = 0;
};

struct Source {
  std::vector<Token> tokens;
  std::vector<Line> lines;

  /// The tokens [begin, end) as text.
  [[nodiscard]] std::string text(Index begin, Index end) const;
  /// Where each token begins in the text of them all.
  [[nodiscard]] std::vector<std::size_t> offsets() const;
  /// The `)` that closes the `(` at `open`.
  [[nodiscard]] Index closing(Index open) const;
  /// As "<source>:12".
  [[nodiscard]] std::string where(Index token) const;
};

struct Parsed {
  /// A prototype or the definition of a function that has a body.
  struct Declaration {
    Index function = 0;
    Index name = 0;
    /// The `{` of a definition, and 0 for a prototype.
    Index brace = 0;
    Index end = 0;
  };

  Tree tree;
  std::vector<Declaration> declarations;
  std::vector<std::string> variable_names;
  std::vector<std::string> swizzles;
  /// The tokens of `const` and `pure` attributes, which a function that reports cannot keep.
  std::set<Index> purity;
};

}  // namespace plainfault::rewriter
