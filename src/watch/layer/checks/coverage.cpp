#include "watch/layer/checks/coverage.hpp"

#include "watch/layer/journal.hpp"

namespace plainfault::bounds {

Coverage::Coverage(std::vector<std::string> kernels) : kernels_(std::move(kernels)) {
  layers::Journal().write(journal::ProgramBuilt{});
}

void Coverage::note_gap(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  if (!given_.insert(reason).second) return;
  journal::Gap gap{kernels_, reason, given_.size() == 1};
  layers::Journal().write(gap);
}

}  // namespace plainfault::bounds
