#include "watch/launcher/environment.hpp"

#include <plainfault/core/format.hpp>

#include <cstdlib>
#include <filesystem>

namespace plainfault::watch {
namespace {

namespace fs = std::filesystem;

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

std::string find_helpers(const std::string& wanted) {
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  for (const char* relative : {PLAINFAULT_INSTALLED_LAYERS, "../lib/plainfault"}) {
    const fs::path folder = (programs / relative).lexically_normal();
    if (!fs::exists(folder / wanted)) continue;
    if (folder.string().find(':') != std::string::npos) {
      fail("the loaders cannot use a layer in \"{}\", since that path has a colon", folder);
    }
    return folder;
  }
  fail("\"{}\" is missing", (programs / PLAINFAULT_INSTALLED_LAYERS / wanted).lexically_normal());
}

}  // namespace plainfault::watch
