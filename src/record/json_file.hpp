#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace plainfault::record {

/// Throws a FileError such as `cannot read "a.json": <cause>`.
[[noreturn]] void fail(const char* action, const std::filesystem::path& file,
                       std::string_view cause);

inline constexpr std::uint64_t max_file_mib = 256;

/// Replaces the file in one step, or throws FileError and leaves it as it was.
void write_atomically(const std::filesystem::path& file, std::string_view text);

/// Whether `file` is appended to and never replaced, as a pipe or a device is.
[[nodiscard]] bool is_stream(const std::filesystem::path& file);

}  // namespace plainfault::record
