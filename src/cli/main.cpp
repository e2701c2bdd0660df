#include <plainfault/plainfault.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>

#include "cli/command.hpp"
#include "text/rows.hpp"

namespace plainfault::cli {
namespace {

constexpr int error_status = 2;

struct Command {
  const char* name;
  const char* summary;
  std::function<Action(CLI::App&)> declare;
};

std::vector<Command> commands([[maybe_unused]] const std::vector<std::string>& words) {
  return {
#ifdef PLAINFAULT_WITH_DECODE
      {"decode", "Turn the tokens in a firmware's log back into messages", declare_decode},
#endif
#ifdef PLAINFAULT_WITH_DEVICES
      {"devices", "List devices and built-in profiles, or save one's profile", declare_devices},
#endif
#ifdef PLAINFAULT_WITH_REPORT
      {"report", "Show a saved record: its faults, and who held the memory", declare_report},
#endif
#ifdef PLAINFAULT_WITH_RUN
      {"run", "Explain the CUDA, OpenCL and Vulkan failures of an unchanged program",
       [=](CLI::App& app) { return declare_run(app, words); }},
#endif
#ifdef PLAINFAULT_WITH_SPIRV
      {"spirv", "Give a Vulkan shader's checks their messages and places", declare_spirv},
#endif
  };
}

int run(int argc, char** argv) {
  CLI::App app("Says what failed in GPU and edge tensor code, where, and with which values.",
               "plainfault");
  app.set_version_flag("--version", std::string("plainfault ") + plainfault_version());
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return "plainfault: " + plainfault::text::escape_lines(error.what()) +
           "\nRun with --help for more information.\n";
  });

  std::map<const CLI::App*, Action> actions;
  for (const Command& command : commands({argv, argv + argc})) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    actions[parser] = command.declare(*parser);
    for (CLI::Option* option : parser->get_options()) {
      // Otherwise the help has "FILE TEXT".
      if (option->get_positional()) option->type_name("");
    }
  }
  // Set last, since commands would inherit it.
  app.footer("`plainfault SUBCOMMAND --help` gives its options, examples and exit statuses.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : error_status;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return error_status;
  }
  const int status = actions.at(app.get_subcommands().front())();
  if (status == 0 && (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)) {
    throw std::runtime_error("cannot write the output");
  }
  return status;
}

}  // namespace

}  // namespace plainfault::cli

int main(int argc, char** argv) {
  try {
    return plainfault::cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "plainfault: %s\n", plainfault::text::escape_lines(error.what()).c_str());
    return plainfault::cli::error_status;
  }
}
