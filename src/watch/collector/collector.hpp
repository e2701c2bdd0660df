#pragma once

#include <sys/types.h>

#include <optional>

#include "watch/collector/options.hpp"

namespace plainfault::watch {

/// What the wrapper tells the collector as the program ends.
struct LastNews {
  int status = 0;                 ///< As waitpid() gives it.
  std::optional<double> stopped;  ///< When the wrapper was first sent a signal to stop.
};

/// All that the collector does. It reads the rings that are offered on `socket` with `secret`,
/// until `news` gives a LastNews or closes. Then it prints the summary, and saves the
/// record. It keeps `failed` at what the run would be if it died then: failed by a fault, or by a
/// gap if it is strict.
void collect(const RunOptions& options, int socket, const std::string& secret, pid_t program,
             int news, bool& failed);

}  // namespace plainfault::watch
