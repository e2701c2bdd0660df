#pragma once

namespace plainfault::ptx {

/// `plainfault-rewriter FILE`, for PTX, a cubin or a fatbin. Gives the exit status.
int print_checked_copy(const char* file);

}  // namespace plainfault::ptx
