#include "cli/command.hpp"

#include <fmt/format.h>
#include <plainfault/core/format.hpp>
#include <spirv/unified1/spirv.hpp>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>

#include "instrument/spirv/pass.hpp"
#include "text/file.hpp"

namespace plainfault::cli {
namespace {

constexpr std::uint64_t max_mib = 16;

struct Arguments {
  std::string input;
  std::string output;
  std::string initializer;
  spirv::PassOptions options;
};

[[noreturn]] void refuse(std::string_view verb, const std::string& path, std::string_view reason) {
  std::string message;
  format_to(message, "cannot {} {}: {}", {verb, path, reason});
  throw std::runtime_error(message);
}

std::vector<std::uint32_t> read(const std::string& path) {
  text::BoundedFile file(path, max_mib);
  const std::optional<std::string> bytes = file.rest();
  if (!bytes) refuse("read", path, file.error());
  std::vector<std::uint32_t> words(bytes->size() / 4);
  bytes->copy(reinterpret_cast<char*>(words.data()), 4 * words.size());
  if (words.empty() || words[0] != spv::MagicNumber) {
    refuse("process", path, "it is not SPIR-V; compile the shader first, with glslang -V -g");
  }
  if (bytes->size() % 4 != 0) refuse("process", path, "its size is not a multiple of 4 bytes");
  return words;
}

void write(const std::string& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  if (!file) refuse("write", path, std::strerror(errno));
}

int run(const Arguments& arguments) {
  const auto whole = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  for (const std::string& other : {arguments.input, arguments.output}) {
    if (!arguments.initializer.empty() && whole(arguments.initializer) == whole(other)) {
      refuse("write", arguments.initializer, "--initializer needs a file of its own");
    }
  }
  std::vector<std::uint32_t> words = read(arguments.input);
  try {
    words = spirv::embed_sites(words, arguments.options);
  } catch (const std::runtime_error& error) {
    refuse("process", arguments.input, error.what());
  }
  write(arguments.output, {reinterpret_cast<const char*>(words.data()), 4 * words.size()});
  if (!arguments.initializer.empty()) {
    write(arguments.initializer, fmt::format("{:#x}\n", fmt::join(words, ",\n")));
  }
  return 0;
}

constexpr const char* notes =
    R"(GLSL has no strings, so a shader that includes <plainfault/kernel.h> needs this step after it is
compiled and before it is optimized. A shader with no checks passes through.

Examples:
  glslangValidator -V -g -IPREFIX/include gather.comp -o gather.raw
  plainfault spirv gather.raw -o gather.spv

Exit status:
  0  the output is written
  2  an option is wrong, the input is refused, or a file could not be read or written)";

}  // namespace

Action declare_spirv(CLI::App& app) {
  app.footer(notes);
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("INPUT", arguments->input, "SPIR-V, compiled with -g and not optimized")
      ->required();
  app.add_option("-o,--output", arguments->output, "The SPIR-V to give to Vulkan")
      ->type_name("FILE")
      ->required();
  app.add_option("--initializer", arguments->initializer,
                 "Also write its words as text, to #include in a uint32_t array")
      ->type_name("FILE");
  app.add_option("--strip-prefix", arguments->options.strip_prefix,
                 "Take this off the front of the file names that faults show")
      ->type_name("PREFIX");
  app.add_flag("--keep-source", arguments->options.keep_source,
               "Keep the source text and line numbers, for a debugger");
  return [arguments] { return run(*arguments); };
}

}  // namespace plainfault::cli
