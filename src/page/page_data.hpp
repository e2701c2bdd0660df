#pragma once

#include <plainfault/record/record.hpp>

#include <string>

#include "page/sources.hpp"
#include "record/job/job.hpp"

namespace plainfault::page {

/// The JSON that the page's scripts read. It is not a stored format: a page carries its own reader.
struct PageData {
  std::string record;
  std::string allocations;  ///< Apart, so that the rest is on screen while a million of them load.
};

PageData page_data(const Record& record, const std::optional<record::Job>& job,
                   const std::string& title, Sources& sources);

}  // namespace plainfault::page
