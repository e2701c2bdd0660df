#pragma once

#include <plainfault/record/record.hpp>

#include "watch/journal/finding.hpp"

namespace plainfault::bounds {

/// `stacks` has the launch's, and then the allocation's if the object is a buffer.
RecordedFault describe(const rewriter::Finding& fault,
                       const std::vector<std::vector<Frame>>& stacks);

/// `"a", "b" and 3 more` for the driver's list "a;b;c;d;e".
std::string kernels_text(const std::string& names);

}  // namespace plainfault::bounds
