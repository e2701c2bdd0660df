#include "record/json_file.hpp"

#include <cerrno>
#include <cstdio>
#include <plainfault/core/format.hpp>
#include <plainfault/record/file_error.hpp>
#include <random>

#include "text/file.hpp"

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

namespace plainfault::record {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() { return {errno, std::generic_category()}; }

std::error_code write_file(const fs::path& file, const char* mode, std::string_view text) {
  std::FILE* stream = std::fopen(file.string().c_str(), mode);
  if (stream == nullptr) return last_error();
  std::error_code error;
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0) {
    error = last_error();
  }
#if __has_include(<unistd.h>) && !defined(_WIN32)
  // Otherwise a crash of the machine could leave the new name on an empty file.
  if (!error && fsync(fileno(stream)) != 0 && errno != EINVAL) error = last_error();
#endif
  if (std::fclose(stream) != 0 && !error) error = last_error();
  return error;
}

}  // namespace

bool is_stream(const fs::path& file) {
  std::error_code absent;
  // These stand for a stream that the process has open, perhaps on a regular file.
  return file == "/dev/stdout" || file == "/dev/stderr" || file.parent_path() == "/dev/fd" ||
         file.parent_path() == "/proc/self/fd" || fs::is_other(file, absent);
}

void fail(const char* action, const fs::path& file, std::string_view cause) {
  std::string message;
  format_to(message, "cannot {} \"{}\": {}", {action, file.string(), cause});
  throw FileError(message);
}

void write_atomically(const fs::path& file, std::string_view text) {
  if (text.size() > max_file_mib << 20) fail("write", file, text::too_large(max_file_mib));
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (is_stream(file) || fs::is_directory(status)) {
    // Renaming would destroy a pipe or a device, or the log that the output is redirected to.
    error = write_file(file, "ab", text);
  } else {
    const fs::path linked = fs::canonical(file, error);
    const fs::path& target = error ? file : linked;
    const fs::path draft =
        target.parent_path() / (".plainfault-" + std::to_string(std::random_device()()));
    error = write_file(draft, "wbx", text);
    std::error_code ignored;
    if (!error && fs::exists(status)) fs::permissions(draft, status.permissions(), ignored);
    if (!error) fs::rename(draft, target, error);
    if (error) fs::remove(draft, ignored);
  }
  if (error) fail("write", file, error.message());
}

}  // namespace plainfault::record
