// Which file a library's name leads to in a program, and a folder in which it leads to another.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace plainfault::watch {

/// A program that needs no library path of its own.
inline constexpr const char* plain_program = "/bin/sh";

/// The file that execvp would run, if that is a native program. Its children, and a script's, are
/// taken to have no paths of their own.
[[nodiscard]] std::string native_file(const std::string& program);

/// The file that `name` leads to in `program`, if any. The dynamic linker is asked, as ldd asks it,
/// since the answer depends on the program's own paths too. It runs none of the program's code.
[[nodiscard]] std::filesystem::path resolve(const char* name, const std::string& program,
                                            const std::vector<const char*>& options = {});

/// A private folder that is first on the library path of child processes, while this object lives.
class LinkFolder {
 public:
  LinkFolder() = default;
  LinkFolder(const LinkFolder&) = delete;
  LinkFolder& operator=(const LinkFolder&) = delete;
  ~LinkFolder();

  /// Gives false if TMPDIR is not a folder in which to make one.
  bool link(const char* name, const std::filesystem::path& library);

 private:
  std::filesystem::path folder_;
};

}  // namespace plainfault::watch
