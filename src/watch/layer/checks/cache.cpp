#include "watch/layer/checks/cache.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <map>

#include "watch/layer/checks/helper.hpp"
#include "watch/layer/checks/rewriter.hpp"
#include "watch/layer/journal.hpp"

namespace plainfault::bounds {
namespace {

namespace fs = std::filesystem;

constexpr char extension[] = ".rewritten";

// Another build of the rewriter has other entries.
fs::path path_of(std::string_view key) {
  struct stat rewriter {};
  stat(helper_file(rewriter_name).c_str(), &rewriter);
  std::string name;
  for (const std::uint64_t part : {std::hash<std::string_view>{}(key), key.size(),
                                   static_cast<std::uint64_t>(rewriter.st_size),
                                   static_cast<std::uint64_t>(rewriter.st_mtime)}) {
    name += (name.empty() ? "" : "-") + std::to_string(part);
  }
  return fs::path(layers::checking().cache) / (name + extension);
}

void drop_oldest() {
  constexpr std::uintmax_t limit = std::uintmax_t{512} << 20U;
  std::error_code error;
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  for (fs::directory_iterator file(layers::checking().cache, error), end; file != end;
       file.increment(error)) {
    if (file->path().extension() == extension) {
      newest_first.emplace(file->last_write_time(error), file->path());
    }
  }
  std::uintmax_t total = 0;
  for (const auto& [time, path] : newest_first) {
    const std::uintmax_t size = fs::file_size(path, error);
    total += error ? 0 : size;
    if (total > limit) fs::remove(path, error);
  }
}

}  // namespace

std::optional<rewriter::Rewritten> find_cached(std::string_view key) {
  if (*layers::checking().cache == '\0') return {};
  const auto bytes = rewriter::read_file(path_of(key));
  return bytes ? rewriter::decode_rewritten(*bytes) : std::nullopt;
}

void store_cached(std::string_view key, const rewriter::Rewritten& rewritten) {
  if (*layers::checking().cache == '\0') return;
  const std::string bytes = encode(rewritten);
  // A write past this limit would end the program with a signal.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes.size() > limit.rlim_cur) return;
  static std::atomic<unsigned> stored{0};
  const unsigned number = stored++;
  if (number % 256 == 0) drop_oldest();
  const fs::path path = path_of(key);
  const fs::path draft = fs::path(path).replace_extension(std::to_string(getpid()) + "-" +
                                                          std::to_string(number) + extension);
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  std::ofstream file(draft, std::ios::binary);
  file << bytes;
  file.close();
  if (file) fs::rename(draft, path, error);
  fs::remove(draft, error);
}

}  // namespace plainfault::bounds
