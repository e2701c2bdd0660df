#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "instrument/exchange.hpp"
#include "watch/layer/checks/coverage.hpp"
#include "watch/layer/opencl/checked/driver.hpp"

namespace plainfault::bounds {

/// One of the user's programs, and the devices that it was built for.
struct Original {
  cl_program program;
  Context context;
  std::vector<cl_device_id> devices;
};

/// The checked copy of one of the user's programs, or the reason why it has none. Safe on several
/// threads.
class TwinProgram {
 public:
  /// Each of these tells the command whether the program counts as checked.
  static std::shared_ptr<TwinProgram> from_source(Original original, std::string source,
                                                  std::string options);
  static std::shared_ptr<TwinProgram> from_binary(Original original, rewriter::Rewritten rewritten);
  static std::shared_ptr<TwinProgram> refused(cl_program original, std::string reason);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const rewriter::Rewritten& rewritten() const { return rewritten_; }

  /// Makes the checked kernel, or null. A rewrite from the cache is built at the first call, since
  /// many programs have only launches that need no checks.
  Owned<cl_kernel> make_kernel(const std::string& name);

  /// Says that some or all of the program runs unchecked.
  void note_gap(const std::string& reason) { coverage_->note_gap(reason); }

  explicit TwinProgram(Original original);

 private:
  void rewrite(rewriter::RewriteRequest request);
  /// Gives the reason if it fails.
  std::string build();
  void announce();

  Context context_;
  std::vector<cl_device_id> devices_;
  std::string name_;
  rewriter::Rewritten rewritten_;

  std::once_flag built_;
  Owned<cl_program> copy_;
  std::optional<Coverage> coverage_;
};

/// The copy of a built program, or null. The program lives at least until its kernels are released.
std::shared_ptr<TwinProgram> program_of(cl_program original);
void hold_program(cl_program original);
void drop_program(cl_program original);

/// Gives the reason, a literal, for each program that has been built or ever will be.
void note_gap_in_all(const char* reason) noexcept;

}  // namespace plainfault::bounds
