#pragma once

#include <plainfault/record/record.hpp>

namespace plainfault::record {

/// For each run, whether it is of the job that began last. All are, if none has a rank.
[[nodiscard]] std::vector<bool> in_latest_job(const std::vector<const RecordedRun*>& recorded);

}  // namespace plainfault::record
