#pragma once

#include "watch/layer/cuda/checked/faults.hpp"

namespace plainfault::layers::cuda {

/// The failures of a site in its first launch. `launched` is null if that has been forgotten.
[[nodiscard]] journal::BadAccess event_of(const std::string& kernel, const ptx::Twin::Site& site,
                                          const ptx::Tally& tally, const Launched* launched);

}  // namespace plainfault::layers::cuda
