#pragma once

#include "watch/layer/cuda/checked/twins.hpp"

namespace plainfault::layers::cuda {

/// A launch of a kernel's twin, with the bounds of the arguments that the program gave.
class TwinLaunch {
 public:
  /// `stream` is not null.
  TwinLaunch(Handle function, Handle stream, void** arguments, void** extra,
             Launched launched) noexcept;

  /// 0 if the original must be launched.
  [[nodiscard]] Handle function() const { return function_; }
  [[nodiscard]] void** arguments() { return arguments_.data(); }

  /// The driver did not take it, and took the original.
  void refused(const DriverCode& code) noexcept;

 private:
  struct Found {
    Range range;
    Launched::Buffer buffer{};
  };

  void prepare(Handle function, Handle stream, void** arguments, void** extra, Launched& launched);
  [[nodiscard]] Address value_of(const ptx::Twin::Word& word) const;
  [[nodiscard]] Found bounds_of(const ptx::Twin::Pointer& pointer);
  [[nodiscard]] bool may_be_an_end(const ptx::Twin::Pointer& pointer, const ptx::Twin::Word& word,
                                   const Range& before) const;

  std::shared_ptr<TwinKernel> twin_;
  Handle function_ = 0;
  std::vector<void*> arguments_;
  std::vector<std::uint64_t> last_;  ///< The twin's own parameter.
};

}  // namespace plainfault::layers::cuda
