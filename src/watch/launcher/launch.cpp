#include "watch/launcher/launch.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <optional>

#include "watch/launcher/apis.hpp"
#include "watch/launcher/child.hpp"
#include "watch/launcher/collector_process.hpp"
#include "watch/launcher/environment.hpp"
#include "watch/launcher/opencl_loader.hpp"

namespace plainfault::watch {
namespace {

std::string cache_folder() {
  for (const auto& [name, below] :
       {std::pair("XDG_CACHE_HOME", ""), std::pair("HOME", "/.cache")}) {
    const std::string root = variable(name, "");
    if (root[0] == '/') return root + below + "/plainfault/kernels";
  }
  return {};
}

}  // namespace

int launch(RunOptions options) {
  const std::string helpers = find_helpers(layer_file);
  for (const Api& api : apis()) {
    if (api.is_built) api.inject(helpers);
    options.apis.push_back({api.name, api.is_built, api.driver_tool});
  }
  helpers.copy(options.checking.helpers, PATH_MAX - 1);
  if (const std::string cache = cache_folder(); cache.size() < PATH_MAX) {
    cache.copy(options.checking.cache, cache.size());
  }
  std::optional<LoaderSwap> loader(options.command[0]);

  Child child;
  CollectorProcess collector(options);
  if (const int status = child.start(options.command)) return status;
  collector.program_started(child.pid());
  let_go_of(STDIN_FILENO);
  let_go_of(STDOUT_FILENO);
  let_go_of_inherited();
  const int status = child.wait();
  loader.reset();
  const bool found_fault = collector.program_ended(status);
  if (WIFSIGNALED(status)) Child::die_by(WTERMSIG(status));
  return WEXITSTATUS(status) == 0 && found_fault ? options.fault_status : WEXITSTATUS(status);
}

}  // namespace plainfault::watch
