// From Clang's preprocessor to the tokens of a Source.
#pragma once

#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/Preprocessor.h>

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "instrument/opencl_c/clang_compiler.hpp"
#include "instrument/opencl_c/frontend.hpp"

namespace plainfault::rewriter {

/// The line that holds `offset`. A stringified program is all one line, so a long line gives only a
/// stretch of itself, which neighbouring tokens share.
inline std::string text_around(llvm::StringRef buffer, std::size_t offset) {
  constexpr std::size_t step = 80;
  constexpr std::size_t longest = 3 * step;
  const llvm::StringRef before = buffer.take_front(offset).take_back(longest + 1);
  const llvm::StringRef after = buffer.substr(offset, longest + 1);
  const std::size_t first = offset - before.substr(before.find_last_of("\r\n") + 1).size();
  const std::size_t last = offset + after.take_front(after.find_first_of("\r\n")).size();
  if (last - first <= longest) return buffer.slice(first, last).trim().str();

  const std::size_t middle = offset / step * step;
  std::size_t begin = std::max(first, middle - std::min(middle, step));
  std::size_t end = std::min(last, middle + 2 * step);
  const auto inside_character = [&](std::size_t at) { return (buffer[at] & 0xC0) == 0x80; };
  while (begin < offset && inside_character(begin)) ++begin;
  while (end > offset && end < last && inside_character(end)) --end;
  return (begin > first ? "..." : "") + buffer.slice(begin, end).trim().str() +
         (end < last ? "..." : "");
}

inline Line line_at(const clang::SourceManager& sources, clang::SourceLocation location) {
  location = sources.getFileLoc(location);
  const clang::PresumedLoc presumed = sources.getPresumedLoc(location);
  if (presumed.isInvalid()) return {};
  const auto [file, offset] = sources.getDecomposedLoc(location);
  const std::string name = presumed.getFilename();
  return {name == main_file ? main_file_shown : name, presumed.getLine(),
          text_around(sources.getBufferData(file), offset)};
}

/// Gathers the tokens, and notes each macro whose definition is up to the driver.
class Gatherer : public clang::PreprocessorFrontendAction {
 public:
  Gatherer(const RewriteRequest& request, const BuildOptions& options, Dependencies& dependencies)
      : dependencies_(dependencies) {
    for (const auto& [name, body] : request.macros) {
      predefines_.append("#define ").append(name).append(" ").append(body).append("\n");
    }
    for (const BuildOptions::Macro& macro : options.macros) {
      if (macro.is_quoted) continue;
      predefines_ += macro.directive;
      users_.insert(macro.name);
    }
  }

  void consult(const std::string& name, bool expanded) {
    if (users_.count(name) == 0) dependencies_.macros[name] |= expanded;
  }

  Source source;
  std::string refusal;

 private:
  struct Callbacks : clang::PPCallbacks {
    using Location = clang::SourceLocation;
    using Name = const clang::Token&;
    using Definition = const clang::MacroDefinition&;
    using PPCallbacks::Elifdef, PPCallbacks::Elifndef;

    explicit Callbacks(Gatherer& gatherer) : to(gatherer) {}
    static std::string text(Name name) { return name.getIdentifierInfo()->getName().str(); }

    void Ifdef(Location, Name name, Definition) override { to.consult(text(name), false); }
    void Ifndef(Location, Name name, Definition) override { to.consult(text(name), false); }
    void Elifdef(Location, Name name, Definition) override { to.consult(text(name), false); }
    void Elifndef(Location, Name name, Definition) override { to.consult(text(name), false); }
    void Defined(Name name, Definition, clang::SourceRange) override {
      to.consult(text(name), false);
    }
    void MacroExpands(Name name, Definition macro, clang::SourceRange,
                      const clang::MacroArgs*) override {
      const std::string spelling = text(name);
      if (!macro.getMacroInfo()->isBuiltinMacro()) {
        to.consult(spelling, true);
      } else if (spelling.rfind("__has_", 0) == 0 && spelling != "__has_include") {
        to.refusal = "it asks the driver's compiler " + spelling;
      }
    }
    void MacroDefined(Name name, const clang::MacroDirective*) override {
      if (to.is_users(name)) to.users_.insert(text(name));
    }
    void MacroUndefined(Name name, Definition, const clang::MacroDirective*) override {
      if (!to.is_users(name)) return;
      to.users_.insert(text(name));
      to.add("\n#undef " + text(name) + "\n", name.getLocation());
    }

    Gatherer& to;
  };

  struct Pragmas : clang::PragmaHandler {
    Pragmas(Gatherer& gatherer, std::string name_space)
        : to(gatherer), prefix(std::move(name_space)) {}

    void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                      clang::Token& token) override {
      std::string text = "\n#pragma " + prefix;
      bool expands = true;
      while (token.isNot(clang::tok::eod)) {
        const std::string word = preprocessor.getSpelling(token);
        text += " " + word;
        expands &= word != "OPENCL" && word != "STDC";
        expands ? preprocessor.Lex(token) : preprocessor.LexUnexpandedToken(token);
      }
      to.add(text + "\n", introducer.Loc);
    }

    Gatherer& to;
    std::string prefix;
  };

  bool is_users(const clang::Token& token) const {
    return !getCompilerInstance().getSourceManager().isWrittenInBuiltinFile(token.getLocation());
  }

  void add(std::string text, clang::SourceLocation location) {
    Line line = line_at(getCompilerInstance().getSourceManager(), location);
    if (source.lines.empty() || line.number != source.lines.back().number ||
        line.file != source.lines.back().file || line.text != source.lines.back().text) {
      source.lines.push_back(std::move(line));
    }
    source.tokens.push_back({std::move(text), static_cast<Index>(source.lines.size() - 1)});
  }

  void ExecuteAction() override {
    clang::Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
    preprocessor.setPredefines(predefines_);
    preprocessor.addPPCallbacks(std::make_unique<Callbacks>(*this));
    for (const char* name_space : {"", "GCC", "clang"}) {
      preprocessor.AddPragmaHandler(name_space, new Pragmas(*this, name_space));
    }
    preprocessor.EnterMainSourceFile();
    clang::Token token;
    for (preprocessor.Lex(token); token.isNot(clang::tok::eof); preprocessor.Lex(token)) {
      const char* punctuator = clang::tok::getPunctuatorSpelling(token.getKind());
      add(punctuator != nullptr ? punctuator : preprocessor.getSpelling(token),
          token.getLocation());
      if (token.is(clang::tok::string_literal)) consult_quoted(preprocessor, token);
    }
  }

  // `#` may have quoted the name of a driver's macro, where the driver would quote its value.
  void consult_quoted(clang::Preprocessor& preprocessor, const clang::Token& token) {
    const clang::SourceManager& sources = preprocessor.getSourceManager();
    if (!sources.isWrittenInScratchSpace(sources.getSpellingLoc(token.getLocation()))) return;
    std::string word;
    for (const char letter : source.tokens.back().text) {
      if (llvm::isAlnum(letter) || letter == '_') {
        word += letter;
        continue;
      }
      const bool could_be = !word.empty() && (word[0] == '_' || (word[0] >= 'A' && word[0] <= 'Z'));
      if (could_be && !preprocessor.isMacroDefined(word)) consult(word, false);
      word.clear();
    }
  }

  Dependencies& dependencies_;
  std::string predefines_;
  /// The macros that the user has defined or undefined so far.
  std::set<std::string> users_;
};

}  // namespace plainfault::rewriter
