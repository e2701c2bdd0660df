#include "watch/launcher/opencl_loader.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>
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

/// A program that needs no library path of its own.
constexpr const char* plain_program = "/bin/sh";

std::string output_of(std::vector<const char*> words) {
  words.push_back(nullptr);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return {};
  const pid_t child = fork();
  if (child == 0) {
    const int answer = fcntl(ends[1], F_DUPFD, 3);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    dup2(answer, STDOUT_FILENO);
    // With this, a missing library does not end the list.
    setenv("LD_TRACE_LOADED_OBJECTS", "1", 1);
    execv(words[0], const_cast<char**>(words.data()));
    _exit(127);
  }
  close(ends[1]);
  std::string text;
  char piece[4096];
  for (ssize_t got = 0; (got = read(ends[0], piece, sizeof piece)) > 0;) text.append(piece, got);
  close(ends[0]);
  if (child > 0) waitpid(child, nullptr, 0);
  return text;
}

/// The file that `name` leads to in `program`, if any. The dynamic linker is asked, as ldd asks it,
/// since the answer depends on the program's own paths too. It runs none of the program's code.
fs::path resolve(const char* name, const std::string& program,
                 const std::vector<const char*>& options = {}) {
  Dl_info linker{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &linker) == 0) return {};
  std::vector<const char*> words{linker.dli_fname, "--list", "--preload", name};
  words.insert(words.end(), options.begin(), options.end());
  words.push_back(program.c_str());
  const std::string start = '\t' + std::string(name) + " => ";
  std::istringstream lines(output_of(words));
  for (std::string line; std::getline(lines, line);) {
    if (line.rfind(start, 0) == 0)
      return line.substr(start.size(), line.rfind(" (") - start.size());
  }
  return {};
}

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

/// The file that execvp would run, if that is a native program. Its children, and a script's, are
/// taken to have no paths of their own.
std::string native_file(const std::string& program) {
  std::istringstream folders(program.find('/') != std::string::npos ? ":" : variable("PATH", ""));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path file = fs::absolute(fs::path(folder) / program);
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored) || access(file.c_str(), X_OK) != 0) continue;
    std::string magic(4, '\0');
    std::ifstream(file, std::ios::binary).read(magic.data(), 4);
    // $ORIGIN is the folder of the file itself, and not of a link to it.
    return magic == "\177ELF" ? fs::canonical(file, ignored).string() : plain_program;
  }
  return plain_program;
}

void say_unseen(const fs::path& loader, const char* reason) {
  std::string message;
  format_to(message, "plainfault: OpenCL will not be seen, since {} cannot load a layer, and {}\n",
            {loader.string(), reason});
  std::fputs(message.c_str(), stderr);
}

}  // namespace

LoaderSwap::LoaderSwap(const std::string& program) {
  const std::string file = native_file(program);
  std::vector<const char*> swapped;
  fs::path blind;
  for (const char* name : names) {
    const fs::path found = resolve(name, file);
    if (!ignores_layers(found)) continue;
    swapped.push_back(name);
    blind = found;
  }
  needed_ = !swapped.empty();
  if (!needed_) return;

  const fs::path own = resolve(names[0], plain_program, {"--inhibit-cache", "--library-path", ""});
  if (!mentions(own, "OPENCL_LAYERS")) {
    say_unseen(blind, "the system has no loader that can (install ocl-icd 2.3 or later)");
    return;
  }
  if (!variable("OCL_ICD_FILENAMES", "").empty() && !mentions(own, "OCL_ICD_FILENAMES")) {
    say_unseen(blind, "the system's loader would miss the drivers in OCL_ICD_FILENAMES");
    return;
  }
  std::string folder = variable("TMPDIR", "/tmp") + "/plainfault-XXXXXX";
  if (folder.find_first_of(": ;") != std::string::npos || mkdtemp(folder.data()) == nullptr) {
    say_unseen(blind, "TMPDIR is not a folder in which to link another");
    return;
  }
  folder_ = fs::absolute(folder);
  for (const char* name : swapped) fs::create_symlink(own, folder_ / name);
  prepend("LD_LIBRARY_PATH", folder_);
  // ocl-icd would otherwise reorder the platforms, and most programs take the first.
  setenv("OCL_ICD_PLATFORM_SORT", "none", 0);
  if (!ignores_layers(resolve(names[0], file))) return;

  // An RPATH comes before the library path. AddressSanitizer would refuse to follow a preload.
  prepend("LD_PRELOAD", own);
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

LoaderSwap::~LoaderSwap() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

}  // namespace plainfault::watch
