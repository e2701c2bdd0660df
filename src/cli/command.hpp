#pragma once

#include <functional>

namespace CLI {
class App;
}

namespace plainfault::tools {

/// Runs a command once its options are parsed, and gives the exit status. An exception that it
/// throws is printed as "plainfault: <what>", with status 2.
using Action = std::function<int()>;

/// One subcommand of the program. Defining one at namespace scope enrols it.
struct Command {
  /// `declare` adds the command's options to the parser that it is given, and a footer with
  /// "Examples:" and "Exit status:". Its --help must be enough to use it.
  Command(const char* command_name, const char* command_summary, Action (*declare)(CLI::App&));

  const char* name;
  const char* summary;
  Action (*declare_options)(CLI::App&);
};

}  // namespace plainfault::tools
