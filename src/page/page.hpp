#pragma once

#include <plainfault/record/record.hpp>

#include <filesystem>
#include <string>
#include <vector>

#include "page/sources.hpp"
#include "record/job/job.hpp"

namespace plainfault::page {

/// Writes the record as one HTML file that needs no network, with lines from `sources`. The file
/// holds its old contents or the whole page. Throws FileError.
void save_page(const Record& record, const std::optional<record::Job>& job,
               const std::filesystem::path& page, Sources& sources);

/// `plainfault: wrote "run.html"`, and the files that it quotes. Whoever passes a page on should
/// know what is in it.
[[nodiscard]] std::string what_was_written(const std::string& page, const Sources& sources);

}  // namespace plainfault::page
