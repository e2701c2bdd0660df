#pragma once

#include <algorithm>
#include <cmath>
#include <string>

namespace plainfault::bench {

/// Sums up what checks cost over several kernels. A check cannot make a kernel faster, so a ratio
/// below 1 is luck in the compiler's output. It counts as 1, and offsets no other kernel's loss.
class Slowdowns {
 public:
  void add(const std::string& kernel, double ratio) {
    const double counted = std::max(ratio, 1.0);
    logs_ += std::log(counted);
    if (count_++ == 0 || counted > worst_) {
      worst_ = counted;
      worst_kernel_ = kernel;
    }
  }

  [[nodiscard]] int count() const { return count_; }

  /// The geometric mean. This and the two below need a kernel.
  [[nodiscard]] double mean() const { return std::exp(logs_ / count_); }
  [[nodiscard]] double worst() const { return worst_; }
  [[nodiscard]] const std::string& worst_kernel() const { return worst_kernel_; }

 private:
  int count_ = 0;
  double logs_ = 0;
  double worst_ = 0;
  std::string worst_kernel_;
};

}  // namespace plainfault::bench
