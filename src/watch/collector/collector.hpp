#pragma once

#include <sys/types.h>

#include "watch/collector/options.hpp"

namespace plainfault::watch {

/// All that the collector does. It reads the rings that are offered on `socket` with `secret`,
/// until `news` gives the program's status or closes. Then it prints the summary, and saves the
/// record. Gives whether the run has failed: by a fault, or by a gap if it is strict.
[[nodiscard]] bool collect(const RunOptions& options, int socket, const std::string& secret,
                           pid_t program, int news);

}  // namespace plainfault::watch
