#pragma once

#include "record/job/job.hpp"

namespace plainfault::record {

/// "rank 3" or "ranks 0-2, 5". A very long list ends in a count of the rest.
[[nodiscard]] std::string ranks_text(std::vector<Span> spans);

[[nodiscard]] inline Span span_of(const Rank& rank) { return {rank.number, rank.number}; }

}  // namespace plainfault::record
