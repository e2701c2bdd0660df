#include "watch/launcher/launch.hpp"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <optional>

#include "watch/launcher/apis.hpp"
#include "watch/launcher/child.hpp"
#include "watch/launcher/collector_process.hpp"
#include "watch/launcher/cuda_front.hpp"
#include "watch/launcher/environment.hpp"
#include "watch/launcher/opencl_loader.hpp"
#include "watch/launcher/python.hpp"

namespace plainfault::watch {
namespace {

/// The cache holds the user's source, and code that will run in the user's process. So there is
/// none unless it is that user's alone.
std::string private_cache() {
  std::string root = variable("XDG_CACHE_HOME", "");
  if (root[0] != '/') root = variable("HOME", ".") + "/.cache";
  if (root[0] != '/') return {};
  std::error_code ignored;
  std::filesystem::create_directories(root, ignored);
  std::string folder = root;
  for (const char* name : {"/plainfault", "/kernels"}) {
    folder += name;
    mkdir(folder.c_str(), S_IRWXU);
    struct stat about {};
    if (stat(folder.c_str(), &about) != 0 || !S_ISDIR(about.st_mode) || about.st_uid != geteuid())
      return {};
    if ((about.st_mode & (S_IRWXG | S_IRWXO)) != 0 && chmod(folder.c_str(), S_IRWXU) != 0)
      return {};
  }
  return folder.size() < PATH_MAX ? folder : "";
}

}  // namespace

int launch(RunOptions options) {
  const std::string helpers = find_helpers(layer_file);
  for (const Api& api : apis(options.following.cuda)) {
    if (api.is_built) api.inject(helpers);
    options.apis.push_back({api.name, api.is_built, api.driver_tool});
  }
  helpers.copy(options.checking.helpers, PATH_MAX - 1);
  if (options.checking.enabled) private_cache().copy(options.checking.cache, PATH_MAX - 1);
  const std::string file = native_file(options.command[0]);
  std::optional<LinkFolder> links(std::in_place);
  const std::string unseen = put_cuda_front(file, helpers, options.following.cuda, *links);
  if (!unseen.empty()) options.gaps.push_back("CUDA was not seen, since " + unseen);
  inject_python(options, helpers, options.following.cuda && unseen.empty());
  if (!swap_opencl_loader(file, *links))
    options.gaps.emplace_back("OpenCL was not seen, since its loader takes no layers");

  Child child;
  CollectorProcess collector(options);
  if (const int status = child.start(options.command)) return status;
  collector.program_started(child.pid());
  let_go_of(STDIN_FILENO);
  let_go_of(STDOUT_FILENO);
  let_go_of_inherited();
  const int status = child.wait();
  links.reset();
  const bool found_fault = collector.program_ended({status, child.asked_to_end()});
  if (WIFSIGNALED(status)) Child::die_by(WTERMSIG(status));
  return WEXITSTATUS(status) == 0 && found_fault ? options.fault_status : WEXITSTATUS(status);
}

}  // namespace plainfault::watch
