#include "watch/layer/checks/coverage.hpp"

#include "watch/layer/journal.hpp"

namespace plainfault::bounds {

Coverage::Coverage(std::vector<std::string> kernels, bool is_kernel)
    : kernels_(std::move(kernels)), is_kernel_(is_kernel) {
  layers::Journal().write(journal::ProgramBuilt{is_kernel});
}

void Coverage::note_gap(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  if (!given_.insert(reason).second) return;
  journal::Gap gap{kernels_, reason, given_.size() == 1, is_kernel_};
  layers::Journal().write(gap);
}

}  // namespace plainfault::bounds
