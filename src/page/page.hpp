#pragma once

#include <plainfault/record/record.hpp>

#include <filesystem>
#include <string>
#include <vector>

#include "page/sources.hpp"

namespace plainfault::page {

/// Writes the record as one HTML file that needs no network, with lines from `sources`. The file
/// holds its old contents or the whole page. Throws FileError.
void save_page(const Record& record, const std::filesystem::path& page, Sources& sources);

/// The same, for a record that this process made itself, whose source files may be anywhere.
void save_page(const Record& record, const std::filesystem::path& page);

/// Throws FileError if `page` is named like a record, or is one of `records`. A slip such as
/// `--html *.json` would otherwise replace a record with a page.
void require_not_a_record(const std::filesystem::path& page,
                          const std::vector<std::string>& records);

}  // namespace plainfault::page
