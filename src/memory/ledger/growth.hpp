#pragma once

#include <plainfault/memory/snapshot.hpp>

#include <tuple>

#include "memory/saturate.hpp"

namespace plainfault::memory {

/// Follows one site's level from step to step. It is told only of steps in which the site changes,
/// so that ending a step costs nothing however many sites there are.
class GrowthTracker {
 public:
  /// Call this before `live` changes during `step`.
  void touch(std::uint64_t step, const Amount& live) {
    if (step != step_) close(step, live);
  }

  Growth growth(std::uint64_t step, const Amount& live) const {
    GrowthTracker now = *this;
    now.touch(step, live);
    if (now.rises_ < min_rises || less(live, now.level_)) return {};
    const std::uint64_t steps = now.last_rise_ - now.first_rise_;
    // A site that has missed two of its usual rises has stopped.
    if (step - now.last_rise_ > 2 * (steps / (now.rises_ - 1)) + 1) return {};
    return {steps, now.level_.bytes - now.base_.bytes, minus(now.level_.count, now.base_.count)};
  }

 private:
  static constexpr std::uint64_t min_rises = 4;

  static bool less(const Amount& a, const Amount& b) {
    return std::tie(a.bytes, a.count) < std::tie(b.bytes, b.count);
  }

  void close(std::uint64_t step, const Amount& live) {
    if (less(live, level_)) {
      rises_ = 0;
    } else if (less(level_, live)) {
      // The first rise may be set-up, so the rate is measured from its end.
      if (rises_++ == 0) {
        first_rise_ = step_;
        base_ = live;
      }
      last_rise_ = step_;
    }
    level_ = live;
    step_ = step;
  }

  std::uint64_t step_ = 0;
  Amount level_;  // When `step_` began.
  Amount base_;
  std::uint64_t rises_ = 0;
  std::uint64_t first_rise_ = 0;
  std::uint64_t last_rise_ = 0;
};

}  // namespace plainfault::memory
