#pragma once

#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>

#include <algorithm>
#include <utility>

#include "instrument/opencl_c/source.hpp"

namespace plainfault::rewriter {

/// Finds the tokens of a Source that Clang's locations in its text stand for.
class Places {
 public:
  Places(const clang::SourceManager& sources, const Source& source)
      : sources_(sources), source_(source), offsets_(source.offsets()) {}

  // The only macros left are those of Clang's header. An argument of one stands where it was
  // written, and the rest of it stands for the whole use.
  Index token(clang::SourceLocation location, bool last = false) const {
    while (location.isMacroID()) {
      if (sources_.isMacroArgExpansion(location)) {
        location = sources_.getImmediateSpellingLoc(location);
      } else {
        const clang::CharSourceRange use = sources_.getImmediateExpansionRange(location);
        location = last ? use.getEnd() : use.getBegin();
      }
    }
    if (!sources_.isWrittenInMainFile(location)) throw Refusal("Clang lost a place in the source");
    const auto next =
        std::upper_bound(offsets_.begin(), offsets_.end(), sources_.getFileOffset(location));
    return static_cast<Index>(next - offsets_.begin() - 1);
  }

  /// The expression's first token, and the one after its last.
  std::pair<Index, Index> span(const clang::Expr* from) const {
    // Parentheses round the operand of an implicit cast may belong to a macro such as as_float.
    const clang::Expr* written = from->IgnoreParenImpCasts();
    const Index begin = token(written->getBeginLoc());
    Index end = token(written->getEndLoc(), true) + 1;
    // Clang ends `(float4)(x)` at the x.
    int depth = 0;
    for (Index i = begin; i < end || depth > 0; ++i) {
      const std::string& text = source_.tokens.at(i).text;
      depth += static_cast<int>(text == "(") - static_cast<int>(text == ")");
      end = std::max(end, i + 1);
    }
    return {begin, end};
  }

 private:
  const clang::SourceManager& sources_;
  const Source& source_;
  std::vector<std::size_t> offsets_;
};

}  // namespace plainfault::rewriter
