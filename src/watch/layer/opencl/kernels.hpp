// The program's kernels, and the arguments that it has set on them. OpenCL cannot be asked for
// those.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "watch/layer/opencl/intercepts.hpp"

namespace plainfault::bounds {
class TwinKernel;
}

namespace plainfault::layers::opencl {

struct Argument {
  /// A buffer or an SVM pointer, if it could be one, and otherwise null.
  [[nodiscard]] const void* handle() const;

  bool is_set = false;
  bool is_svm = false;
  std::size_t size = 0;
  std::string bytes;  ///< Empty if the value was null.
};

struct Kernel {
  std::shared_ptr<const std::string> name;

  std::mutex mutex;  ///< Guards the rest.
  std::vector<Argument> arguments;
  std::shared_ptr<bounds::TwinKernel> twin;  ///< Null unless kernels are checked.
};

/// Null for one that the layer did not see made.
[[nodiscard]] std::shared_ptr<Kernel> find_kernel(cl_kernel handle) noexcept;

}  // namespace plainfault::layers::opencl
