#include "watch/launcher/opencl_loader.hpp"

#include <plainfault/core/format.hpp>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <vector>

#include "watch/launcher/environment.hpp"

namespace plainfault::watch {
namespace {

namespace fs = std::filesystem;

/// The name that programs link to, and the one that OpenCV and others open first.
constexpr const char* names[] = {"libOpenCL.so.1", "libOpenCL.so"};

/// A loader cannot be asked what it supports, but it holds the name of each thing that it reads.
bool mentions(const fs::path& library, const char* text) {
  std::ostringstream bytes;
  bytes << std::ifstream(library, std::ios::binary).rdbuf();
  return bytes.str().find(text) != std::string::npos;
}

/// A driver that goes by the loader's name is not such a loader: no other file could stand for it.
bool ignores_layers(const fs::path& library) {
  return mentions(library, "/etc/OpenCL/vendors") && !mentions(library, "OPENCL_LAYERS");
}

void say_unseen(const fs::path& loader, const char* reason) {
  std::string message;
  format_to(message, "plainfault: OpenCL will not be seen, since {} cannot load a layer, and {}\n",
            {loader.string(), reason});
  std::fputs(message.c_str(), stderr);
}

}  // namespace

bool swap_opencl_loader(const std::string& file, LinkFolder& links) {
  std::vector<const char*> swapped;
  fs::path blind;
  for (const char* name : names) {
    const fs::path found = resolve(name, file);
    if (!ignores_layers(found)) continue;
    swapped.push_back(name);
    blind = found;
  }
  if (swapped.empty()) return true;

  const fs::path own = resolve(names[0], plain_program, {"--inhibit-cache", "--library-path", ""});
  if (!mentions(own, "OPENCL_LAYERS")) {
    say_unseen(blind, "the system has no loader that can (install ocl-icd 2.3 or later)");
    return false;
  }
  if (!variable("OCL_ICD_FILENAMES", "").empty() && !mentions(own, "OCL_ICD_FILENAMES")) {
    say_unseen(blind, "the system's loader would miss the drivers in OCL_ICD_FILENAMES");
    return false;
  }
  for (const char* name : swapped) {
    if (links.link(name, own)) continue;
    say_unseen(blind, "TMPDIR is not a folder in which to link another");
    return false;
  }
  // ocl-icd would otherwise reorder the platforms, and most programs take the first.
  setenv("OCL_ICD_PLATFORM_SORT", "none", 0);
  if (!ignores_layers(resolve(names[0], file))) return true;

  // An RPATH comes before the library path. AddressSanitizer would refuse to follow a preload.
  prepend("LD_PRELOAD", own);
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  return true;
}

}  // namespace plainfault::watch
