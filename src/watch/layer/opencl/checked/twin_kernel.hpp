#pragma once

#include <map>

#include "instrument/prover/prover.hpp"
#include "watch/layer/opencl/checked/twin_program.hpp"

namespace plainfault::bounds {

/// The arguments of clEnqueueNDRangeKernel, apart from the kernel.
struct Enqueue {
  cl_command_queue queue;
  cl_uint dimensions;
  const size_t* offset;
  const size_t* global;
  const size_t* local;
  cl_uint wait_count;
  const cl_event* wait_list;
  cl_event* event;
};

/// An argument as the user set it.
struct Argument {
  bool is_set = false;
  std::size_t size = 0;
  /// Empty if the value was null.
  std::vector<char> bytes;

  /// An SVM pointer, and its place in its allocation.
  bool is_svm = false;
  const void* pointer = nullptr;
  std::uint64_t offset = 0;
};

/// What is kept beside one of the user's kernels. Safe on several threads.
class Kernel {
 public:
  /// `rewritten` is one of the program's kernels.
  Kernel(std::shared_ptr<Program> program, const rewriter::Kernel& rewritten);

  [[nodiscard]] std::shared_ptr<Kernel> clone();
  void set(cl_uint index, Argument argument);

  /// From now on it runs unchecked, for this reason.
  void give_up(const char* reason);

  [[nodiscard]] Program& program() const { return *program_; }

  /// Launches the checked copy, or `original` if this launch needs no checks or cannot have them.
  cl_int launch(cl_kernel original, const Enqueue& enqueue);

 private:
  [[nodiscard]] const rewriter::Type& type_of(std::size_t parameter) const;
  [[nodiscard]] const void* handle_of(std::size_t parameter) const;
  [[nodiscard]] rewriter::LaunchBounds bounds_of(const Enqueue& enqueue) const;
  bool is_proved(const rewriter::LaunchBounds& bounds);
  bool set_arguments(const rewriter::LaunchBounds& bounds, cl_mem channel, cl_uint tag);
  bool launch_checked(const Enqueue& enqueue, std::uint64_t number, std::string& gap);

  std::shared_ptr<Program> program_;
  const rewriter::Kernel& rewritten_;
  std::mutex mutex_;
  std::vector<Argument> arguments_;
  const char* given_up_ = nullptr;
  std::map<rewriter::LaunchBounds, bool> proofs_;
  Owned<cl_kernel> copy_;
};

}  // namespace plainfault::bounds
