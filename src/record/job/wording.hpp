// The paragraphs of a job's report. Each has a first line, and rows of evidence under it.
#pragma once

#include "record/job/job.hpp"

namespace plainfault::record {

/// Which rank failed first, what became of the others, and what is not known.
[[nodiscard]] std::string summary_text(const Job& job);

/// The rows that follow the first occurrence's own: which ranks had it, and how theirs differ.
[[nodiscard]] std::string sharing_text(const SharedFault& shared);

[[nodiscard]] std::string peaks_text(const Peaks& peaks);

/// All of it, with the faults and the notable ledgers.
[[nodiscard]] std::string to_string(const Job& job);

}  // namespace plainfault::record
