#include "instrument/opencl_c/source.hpp"

namespace plainfault::rewriter {

std::string Source::text(Index begin, Index end) const {
  std::string text;
  for (Index i = begin; i < end; ++i) {
    text += tokens[i].text;
    text += i + 1 < tokens.size() && tokens[i + 1].line == tokens[i].line ? ' ' : '\n';
  }
  return text;
}

std::vector<std::size_t> Source::offsets() const {
  std::vector<std::size_t> offsets;
  std::size_t offset = 0;
  for (const Token& token : tokens) {
    offsets.push_back(offset);
    offset += token.text.size() + 1;
  }
  return offsets;
}

Index Source::closing(Index open) const {
  int depth = 0;
  for (Index i = open; i < tokens.size() && tokens[open].text == "("; ++i) {
    depth += static_cast<int>(tokens[i].text == "(") - static_cast<int>(tokens[i].text == ")");
    if (depth == 0) return i;
  }
  throw Refusal(where(open - 1) + ": a function's name is not followed by its arguments");
}

std::string Source::where(Index token) const {
  const Line& line = lines[tokens[token].line];
  return line.file + ":" + std::to_string(line.number);
}

}  // namespace plainfault::rewriter
