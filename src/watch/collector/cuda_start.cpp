#include "watch/collector/cuda_start.hpp"

#include <plainfault/core/format.hpp>

namespace plainfault::watch {

void CudaStart::take(const journal::CudaReached& event) {
  using Stage = journal::CudaReached::Stage;
  is_loaded_ = true;
  is_used_ |= event.stage == Stage::used;
  if (event.stage == Stage::failed_to_start && !failure_) failure_ = event.status;
}

std::string CudaStart::summary() const {
  // A launcher often hides the devices from its helpers.
  if (!is_loaded_ || is_used_) return {};
  // The runtime can refuse a driver that has started, and the front is not told.
  if (!failure_)
    return "plainfault: CUDA was loaded and not used; if it failed to start, try --no-cuda\n";
  std::string text;
  format_to(text,
            "plainfault: CUDA failed to start: {} gave {} ({}); if it starts without plainfault, "
            "try --no-cuda\n",
            {failure_->call, failure_->name, failure_->code});
  return text;
}

}  // namespace plainfault::watch
