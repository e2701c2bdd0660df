#pragma once

#include <filesystem>
#include <string>

namespace plainfault::watch {

/// NVIDIA's OpenCL loader ignores layers. If `program` would get such a loader, child processes get
/// the system's in its place for as long as this object lives. Where that cannot be done, it says
/// so on stderr.
class LoaderSwap {
 public:
  explicit LoaderSwap(const std::string& program);
  LoaderSwap(const LoaderSwap&) = delete;
  LoaderSwap& operator=(const LoaderSwap&) = delete;
  ~LoaderSwap();

  /// Whether the program will get a loader that takes layers, if it gets any.
  [[nodiscard]] bool suffices() const { return !needed_ || !folder_.empty(); }

 private:
  /// Links to the system's loader, which come first on the library path.
  std::filesystem::path folder_;
  bool needed_ = false;
};

}  // namespace plainfault::watch
