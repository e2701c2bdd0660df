#pragma once

#include <plainfault/record/record.hpp>

#include <set>

#include "watch/collector/code.hpp"
#include "watch/collector/options.hpp"

namespace plainfault::watch {

/// How a run ended.
struct Ending {
  std::optional<int> status;    ///< As waitpid() gives it. Nothing if plainfault itself was killed.
  std::uint64_t processes = 0;  ///< That loaded the layer.
  std::uint64_t running = 0;    ///< Of those, the ones that outlive the program.
  std::uint64_t left_out = 0;   ///< Of those, the ones that the record had no room for.
  std::uint64_t inner_runs = 0;  ///< How often `plainfault run` was started inside this run.
  bool saw_pytorch = false;
  /// The processes that ended of their own accord, and so had the chance to free their memory.
  std::set<std::string> exited;
};

/// The peak, its holders and what was never freed. The record's stacks are still deferred.
[[nodiscard]] std::string memory_summary(const RunOptions& options, const Record& record,
                                         const Code& code, const Ending& ending);

}  // namespace plainfault::watch
