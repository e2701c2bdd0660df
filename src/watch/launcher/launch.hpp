#pragma once

#include "watch/collector/options.hpp"

namespace plainfault::watch {

/// Runs the program under watch, and gives the command's exit status. If a signal ends the program,
/// the same one ends this process. Throws if the run cannot begin.
[[nodiscard]] int launch(RunOptions options);

}  // namespace plainfault::watch
