// The PTX of each module that the program has loaded.
#pragma once

#include <memory>
#include <mutex>

#include "instrument/ptx/image.hpp"
#include "watch/layer/cuda/driver.hpp"

namespace plainfault::layers::cuda {

class Source {
 public:
  /// `read()` gives the image, or throws ptx::Refusal.
  template <class Read>
  explicit Source(Read read);

  /// It lasts as long as this does. Throws ptx::Refusal.
  [[nodiscard]] const ptx::Module& module_for(unsigned device);

  /// Whether it came as a cubin, as Triton's kernels do.
  bool is_cubin = false;

 private:
  std::optional<ptx::Image> image_;
  std::string refusal_;
  std::mutex mutex_;
  std::map<unsigned, ptx::Module> modules_;
};

/// Takes a module, a library, a function or a kernel. Null if the front did not see it loaded.
[[nodiscard]] std::shared_ptr<Source> source_of(Handle handle);

/// Gives the source of a module that has been unloaded, or null.
std::shared_ptr<Source> forget_source(Handle module) noexcept;

}  // namespace plainfault::layers::cuda
