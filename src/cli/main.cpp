#include <plainfault/plainfault.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>

#include "cli/command.hpp"
#include "text/rows.hpp"

namespace plainfault::tools {
namespace {

constexpr int error_status = 2;

std::map<std::string, const Command*>& commands() {
  static std::map<std::string, const Command*> by_name;
  return by_name;
}

int run(int argc, char** argv) {
  CLI::App app("Says what failed in GPU and edge tensor code, where, and with which values.",
               "plainfault");
  app.set_version_flag("--version", std::string("plainfault ") + plainfault_version());
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return "plainfault: " + text::escape_lines(error.what()) +
           "\nRun with --help for more information.\n";
  });

  std::map<const CLI::App*, Action> actions;
  for (const auto& [name, command] : commands()) {
    CLI::App* parser = app.add_subcommand(name, command->summary);
    actions[parser] = command->declare_options(*parser);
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

Command::Command(const char* command_name, const char* command_summary,
                 Action (*declare)(CLI::App&))
    : name(command_name), summary(command_summary), declare_options(declare) {
  commands()[name] = this;
}

}  // namespace plainfault::tools

int main(int argc, char** argv) {
  try {
    return plainfault::tools::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "plainfault: %s\n", text::escape_lines(error.what()).c_str());
    return plainfault::tools::error_status;
  }
}
