#pragma once

#include <sys/types.h>

#include "watch/collector/options.hpp"

namespace plainfault::watch {

/// Whether an output can be written only once.
[[nodiscard]] bool is_stream(const std::string& output);

/// All that the collector does. It reads the rings that are offered on `socket` with `secret`,
/// until `news` gives the program's status or closes. Then it prints the summary, and saves the
/// record. Gives whether a fault should fail the run.
[[nodiscard]] bool collect(const RunOptions& options, int socket, const std::string& secret,
                           pid_t program, int news);

}  // namespace plainfault::watch
