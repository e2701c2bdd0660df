#pragma once

#include <map>

#include "watch/collector/code.hpp"

namespace plainfault::watch {

/// The OpenCL events that processes exited without releasing.
class EventsLeft {
 public:
  void take(const journal::EventsLeft& left, ListView<std::uint64_t> places);

  /// Whole lines for the summary at exit.
  [[nodiscard]] std::string summary(const Code& code) const;

 private:
  std::map<std::pair<std::string, std::vector<std::uint64_t>>, std::uint64_t> by_place_;
  std::uint64_t total_ = 0;
};

}  // namespace plainfault::watch
