#pragma once

#include <functional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace plainfault::cli {

/// Runs a command once its options are parsed, and gives the exit status. An exception that it
/// throws is printed as "plainfault: <what>", with status 2.
using Action = std::function<int()>;

// Each of these adds a subcommand's options to its parser, and a footer with "Examples:" and
// "Exit status:". Its --help must be enough to use it.
Action declare_decode(CLI::App& app);
Action declare_devices(CLI::App& app);
Action declare_report(CLI::App& app);
Action declare_spirv(CLI::App& app);

/// `words` are all of the command's own, as they were typed.
Action declare_run(CLI::App& app, const std::vector<std::string>& words);

}  // namespace plainfault::cli
