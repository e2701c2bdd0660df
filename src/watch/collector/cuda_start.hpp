#pragma once

#include "watch/journal/events.hpp"

namespace plainfault::watch {

/// Whether CUDA started behind the front, in all the processes of a run.
class CudaStart {
 public:
  void take(const journal::CudaReached& event);

  /// Whole lines for the summary at exit.
  [[nodiscard]] std::string summary() const;

 private:
  bool is_loaded_ = false;
  bool is_used_ = false;
  std::optional<journal::Status> failure_;
};

}  // namespace plainfault::watch
