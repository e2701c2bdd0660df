// The program keeps its own modules and functions. This loads a checked twin beside each kernel.
#pragma once

#include "watch/layer/checks/coverage.hpp"
#include "watch/layer/cuda/checked/faults.hpp"
#include "watch/layer/cuda/checked/sources.hpp"

namespace plainfault::layers::cuda {

/// One kernel in one context.
class TwinKernel {
 public:
  /// Null if that context is not known. The twin is made at the first call.
  [[nodiscard]] static std::shared_ptr<TwinKernel> of(Handle function, Handle context);

  /// The function that a twin stands for, or else `function` itself.
  [[nodiscard]] static Handle original_of(Handle function) noexcept;

  static void attributes_changed() noexcept;
  static void module_unloaded(Handle module) noexcept;
  static void context_ended(Handle context) noexcept;

  TwinKernel(Handle function, Handle context);

  /// The function to launch in the original's place, or 0 if that one must be.
  [[nodiscard]] Handle function_for(const LaunchSizes& sizes);

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] const ptx::Twin& twin() const { return twin_; }
  [[nodiscard]] const ptx::Ticket& ticket() const { return ticket_; }
  [[nodiscard]] bool takes_no_ends() const { return source_ && source_->is_cubin; }

  /// Says so if the kernel has anything to check.
  void note_gap(const std::string& reason);

 private:
  void make();
  void load(const ptx::Module& module);
  void copy_attributes();
  [[nodiscard]] bool fits_as_many(const LaunchSizes& sizes) const;

  Handle given_;         ///< A function or a kernel.
  Handle original_ = 0;  ///< Its function in this context.
  Handle context_;
  const Kernel& kernel_;
  std::shared_ptr<Source> source_;
  std::once_flag made_;
  std::optional<bounds::Coverage> coverage_;
  ptx::Twin twin_;
  ptx::Ticket ticket_{};
  Handle module_ = 0;
  std::atomic<Handle> function_{0};
  int most_threads_ = 0;
  std::atomic<std::uint64_t> attributes_seen_{0};
};

}  // namespace plainfault::layers::cuda
