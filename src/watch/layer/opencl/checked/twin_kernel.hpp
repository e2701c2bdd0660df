#pragma once

#include <map>

#include "instrument/prover/prover.hpp"
#include "watch/layer/opencl/checked/channel_memory.hpp"
#include "watch/layer/opencl/checked/twin_program.hpp"
#include "watch/layer/opencl/kernels.hpp"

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

/// The checked copy of one of the user's kernels. The lock of that kernel guards it.
class TwinKernel {
 public:
  using Arguments = std::vector<layers::opencl::Argument>;

  /// Without a copy of the program that has this kernel, it launches nothing.
  TwinKernel(cl_program original_program, cl_kernel original);
  TwinKernel(const TwinKernel&) = delete;
  TwinKernel& operator=(const TwinKernel&) = delete;
  ~TwinKernel();

  [[nodiscard]] std::shared_ptr<TwinKernel> clone(cl_kernel original) const;

  /// From now on it runs unchecked, for this reason.
  void give_up(const char* reason) { given_up_ = reason; }

  /// If false, the original is to run, and `gap` says why unless it is proved or explained already.
  bool launch(const Arguments& arguments, const Enqueue& enqueue, std::string& gap);

  [[nodiscard]] bool is_of_known_program() const { return program_ != nullptr; }
  void note_gap(const std::string& reason) const { program_->note_gap(reason); }

 private:
  [[nodiscard]] const rewriter::Type& type_of(std::size_t parameter) const;
  [[nodiscard]] rewriter::LaunchBounds bounds_of(const Arguments& arguments,
                                                 const Enqueue& enqueue) const;
  bool is_proved(const rewriter::LaunchBounds& bounds);
  bool set_arguments(const Arguments& arguments, const rewriter::LaunchBounds& bounds,
                     const ChannelMemory::Block& channel);

  cl_program original_program_;
  std::shared_ptr<TwinProgram> program_;
  const rewriter::Kernel* rewritten_ = nullptr;
  const char* given_up_ = nullptr;
  std::map<rewriter::LaunchBounds, bool> proofs_;
  Owned<cl_kernel> copy_;
};

}  // namespace plainfault::bounds
