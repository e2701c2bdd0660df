#include "watch/launcher/cuda_front.hpp"

#include "watch/journal/cuda_front.hpp"
#include "watch/launcher/environment.hpp"

namespace plainfault::watch {

namespace fs = std::filesystem;

std::string put_cuda_front(const std::string& file, const std::string& helpers, bool wanted,
                           LinkFolder& links) {
  const fs::path found = resolve("libcuda.so.1", file);
  std::error_code error;
  // With no driver there is no front either, so the program gets the error that it would have got.
  if (!fs::exists(found, error)) return {};
  if (!wanted) return "--no-cuda was given";
  const fs::path front = fs::path(helpers) / journal::cuda_front_file;
  if (!fs::exists(front, error)) return front.string() + " is missing";
  if (helpers.find(';') != std::string::npos) return "plainfault's own path has a semicolon";

  // In a run inside another, what is found is the outer one's front.
  const fs::path behind = found.parent_path() / journal::cuda_driver_link;
  const fs::path driver = fs::exists(behind, error) ? fs::read_symlink(behind, error) : found;
  // The front needs the layer, which is there.
  prepend("LD_LIBRARY_PATH", helpers);
  bool linked = links.link(journal::cuda_driver_link, driver) && links.link("libcuda.so.1", front);
  // Numba and others try this name first.
  if (linked && fs::equivalent(found, found.parent_path() / "libcuda.so", error))
    linked = links.link("libcuda.so", front);
  return linked ? "" : "TMPDIR is not a folder in which to link its driver";
}

}  // namespace plainfault::watch
