#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace plainfault::page {

/// A line of a source file, among its neighbours.
struct Excerpt {
  std::string path;  ///< The file that was read, from the folder that it was found in.
  std::uint32_t first_line = 0;
  std::vector<std::string> lines;
};

/// The files that a page may quote. A record can name any path, and its page may go back to whoever
/// wrote it. So once links are followed, a file must be inside a folder that the user chose, have a
/// source file's ending, and not be hidden or in a hidden folder there.
class Sources {
 public:
  static Sources anywhere();

  /// Allows the files in `folder` that a record names by their path, absolute or from `folder`.
  /// Throws FileError.
  void allow(const std::filesystem::path& folder);

  /// As allow(), for a tree that may have been built elsewhere: the longest end of a recorded path
  /// that names a file in `folder` is taken.
  void allow_moved(const std::filesystem::path& folder);

  /// Nothing, if the file is not allowed or has no such line.
  std::optional<Excerpt> excerpt(const std::string& file, std::uint32_t line);

  /// The paths of the excerpts given so far.
  const std::set<std::string>& quoted() const { return quoted_; }

 private:
  struct Folder {
    std::filesystem::path path;
    std::filesystem::path base;  ///< Where relative paths start.
    bool moved = false;
  };

  struct File {
    std::string path;
    std::vector<std::string> lines;
  };

  const File* find(const std::string& name);
  const File* open(const Folder& folder, const std::filesystem::path& name);

  std::vector<Folder> folders_;
  std::map<std::string, const File*> by_name_;
  std::map<std::filesystem::path, File> by_path_;
  std::set<std::string> quoted_;
};

}  // namespace plainfault::page
