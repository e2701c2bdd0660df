#include "cli/command.hpp"

#include <CLI/CLI.hpp>
#include <memory>

#include "instrument/spirv/files.hpp"

namespace plainfault::cli {
namespace {

struct Arguments : spirv::PassFiles {
  spirv::PassOptions options;
};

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
  return [arguments] {
    spirv::embed_sites(*arguments, arguments->options);
    return 0;
  };
}

}  // namespace plainfault::cli
