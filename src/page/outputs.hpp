// A slip on a command line, such as taking --html for a flag, must not cost the user a file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace plainfault::page {

/// Throws FileError unless `file` is missing, empty, a stream, or an earlier
/// record or page.
void require_replaceable(const std::filesystem::path& file);

/// Throws FileError if `page` is named like a record, or is one of `records`, as after
/// `--html *.json`.
void require_not_a_record(const std::filesystem::path& page,
                          const std::vector<std::string>& records);

}  // namespace plainfault::page
