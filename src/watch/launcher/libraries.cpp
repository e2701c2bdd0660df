#include "watch/launcher/libraries.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "watch/launcher/environment.hpp"

namespace plainfault::watch {
namespace {

namespace fs = std::filesystem;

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

}  // namespace

fs::path resolve(const char* name, const std::string& program,
                 const std::vector<const char*>& options) {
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

bool LinkFolder::link(const char* name, const fs::path& library) {
  if (folder_.empty()) {
    std::string folder = variable("TMPDIR", "/tmp") + "/plainfault-XXXXXX";
    if (folder.find_first_of(": ;") != std::string::npos || mkdtemp(folder.data()) == nullptr)
      return false;
    folder_ = fs::absolute(folder);
    // Only the dynamic linker splits at a semicolon. Triton searches the path for a driver to link
    // with, and would cache a module that had been linked with the empty front.
    prepend("LD_LIBRARY_PATH", folder_.string() + ';' + folder_.string());
  }
  std::error_code error;
  fs::create_symlink(fs::absolute(library), folder_ / name, error);
  return !error;
}

LinkFolder::~LinkFolder() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

}  // namespace plainfault::watch
