#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace plainfault::bounds {

/// Tells the collector of one program of kernels, or one kernel, and of whatever in it goes
/// unchecked. Safe on several threads.
class Coverage {
 public:
  explicit Coverage(std::vector<std::string> kernels, bool is_kernel = false);

  /// A reason is given once.
  void note_gap(const std::string& reason);

 private:
  std::vector<std::string> kernels_;
  bool is_kernel_;
  std::mutex mutex_;
  std::set<std::string> given_;
};

}  // namespace plainfault::bounds
