// plainfault-spirv: `plainfault spirv` alone, for a build that has none of the command's packages.
#include <cstdio>
#include <exception>
#include <map>
#include <string_view>

#include "instrument/spirv/files.hpp"
#include "text/rows.hpp"

namespace {

constexpr const char* usage =
    "usage: plainfault-spirv INPUT -o OUTPUT [--initializer FILE] [--strip-prefix PREFIX] "
    "[--keep-source]\n"
    "Gives the checks of a compiled GLSL shader their text, as `plainfault spirv` does.\n";

}  // namespace

int main(int argc, char** argv) {
  plainfault::spirv::PassFiles files;
  plainfault::spirv::PassOptions options;
  const std::map<std::string_view, std::string*> with_value{
      {"-o", &files.output},
      {"--output", &files.output},
      {"--initializer", &files.initializer},
      {"--strip-prefix", &options.strip_prefix}};
  bool understood = true;
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (word == "-h" || word == "--help") return std::fputs(usage, stdout) < 0 ? 2 : 0;
    if (const auto option = with_value.find(word); option != with_value.end() && i + 1 < argc) {
      *option->second = argv[++i];
    } else if (word == "--keep-source") {
      options.keep_source = true;
    } else {
      understood &= files.input.empty() && word.substr(0, 1) != "-";
      files.input = word;
    }
  }
  if (!understood || files.input.empty() || files.output.empty()) {
    std::fputs(usage, stderr);
    return 2;
  }
  try {
    plainfault::spirv::embed_sites(files, options);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "plainfault-spirv: error: %s\n",
                 plainfault::text::escape_lines(error.what()).c_str());
    return 2;
  }
}
