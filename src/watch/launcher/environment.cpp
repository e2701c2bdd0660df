#include "watch/launcher/environment.hpp"

#include <plainfault/core/format.hpp>

#include <cstdlib>
#include <filesystem>

namespace plainfault::tools {
namespace {

namespace fs = std::filesystem;

constexpr const char* layer_file = "libplainfault_layer.so";

[[noreturn]] void fail(const char* format, const fs::path& path) {
  std::string message;
  format_to(message, format, {path.string()});
  throw std::runtime_error(message);
}

}  // namespace

std::string variable(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

void prepend(const char* name, const std::string& first) {
  const std::string others = variable(name, "");
  setenv(name, (first + (others.empty() ? "" : ":") + others).c_str(), 1);
}

std::string find_layers() {
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  for (const char* relative : {PLAINFAULT_INSTALLED_LAYERS, "../lib/plainfault"}) {
    const fs::path folder = (programs / relative).lexically_normal();
    if (!fs::exists(folder / layer_file)) continue;
    if (folder.string().find(':') != std::string::npos) {
      fail("the loaders cannot use a layer in \"{}\", since that path has a colon", folder);
    }
    return folder;
  }
  fail("the layer \"{}\" is missing",
       (programs / PLAINFAULT_INSTALLED_LAYERS / layer_file).lexically_normal());
}

void enable_layers(const std::string& folder) {
  // The first is nearest to the driver. It is also the only one that children of the program are
  // sure to get, since ocl-icd cuts the variable at its first colon as it reads it.
  prepend("OPENCL_LAYERS", folder + '/' + layer_file);

  // An implicit layer needs neither VK_INSTANCE_LAYERS nor VK_LAYER_PATH, which stay the user's.
  const std::string data = variable("XDG_DATA_DIRS", "/usr/local/share:/usr/share") + ':' + folder;
  setenv("XDG_DATA_DIRS", data.c_str(), 1);
}

}  // namespace plainfault::tools
