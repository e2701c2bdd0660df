#include "instrument/opencl_c/build_options.hpp"

#include <algorithm>
#include <cctype>

namespace plainfault::rewriter {
namespace {

std::vector<std::string> split(std::string_view text) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (const char letter : text) {
    quoted ^= letter == '"';
    if (quoted || std::isspace(static_cast<unsigned char>(letter)) == 0) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

BuildOptions::Macro definition(const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::string body = equals == std::string::npos ? "1" : text.substr(equals + 1);
  return {text.substr(0, text.find_first_of("=(")),
          "#define " + text.substr(0, equals) + " " + body + "\n",
          text.find_first_of("\"'\\") != std::string::npos};
}

}  // namespace

BuildOptions parse_build_options(std::string_view text) {
  BuildOptions options;
  const std::vector<std::string> words = split(text);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto starts = [&](std::string_view prefix) { return word.rfind(prefix, 0) == 0; };
    const auto operand = [&] {
      return word.size() > 2 || i + 1 == words.size() ? word.substr(2) : words[++i];
    };
    if (starts("-D")) {
      options.macros.push_back(definition(operand()));
    } else if (starts("-U")) {
      const std::string name = operand();
      options.macros.push_back({name, "#undef " + name + "\n"});
    } else if (starts("-I")) {
      std::string folder = operand();
      folder.erase(std::remove(folder.begin(), folder.end(), '"'), folder.end());
      options.include_folders.push_back(folder);
    } else if (starts("-cl-std=")) {
      options.standard = word.substr(word.find('=') + 1);
    } else if (word == "-cl-single-precision-constant") {
      options.single_precision_constants = true;
    } else if (word == "-cl-fast-relaxed-math" || word == "-cl-unsafe-math-optimizations") {
      options.reordering = word;
    } else if (!word.empty() && !starts("-cl-") && !starts("-W") && !starts("-O") && word != "-w" &&
               word != "-g") {
      options.unknown = word;
    }
  }
  return options;
}

}  // namespace plainfault::rewriter
