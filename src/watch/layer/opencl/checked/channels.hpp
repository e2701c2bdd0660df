// The channels that checked launches report to. Nothing here waits for the user's work, or puts a
// command in the user's queue: a channel is read apart from it, once its launches have
// ended.
#pragma once

#include <functional>

#include "watch/layer/opencl/checked/channel_memory.hpp"
#include "watch/layer/opencl/checked/twin_program.hpp"

namespace plainfault::bounds {

/// What a fault needs to know of its launch, or of several alike that share a channel.
struct Launched {
  std::shared_ptr<TwinProgram> program;
  const rewriter::Kernel* kernel = nullptr;
  std::uint64_t first_number = 0;
  std::uint64_t last_number = 0;
  layers::StackId stack = 0;
  /// By parameter.
  std::vector<layers::StackId> allocations;
};

/// Calls `launch`, unless no channel can be made. That gives its event, or null if it failed.
void with_channel(cl_command_queue queue, Launched launched, bool has_wait_list,
                  const std::function<Owned<cl_event>(const ChannelMemory::Block&)>& launch);

/// A call that is about to wait for the work on a queue. A driver may return from it before the
/// events of that work say that they are complete.
struct Drain {
  cl_command_queue queue = nullptr;
  bool in_any_order = false;  ///< Whether it waits for all that work on an out-of-order queue too.
  std::uint64_t launches = launches_so_far();

  static std::uint64_t launches_so_far() noexcept;
};

/// Reports the faults of all launches that have ended, as those before `drained` have.
void collect_faults(const Drain& drained = {}) noexcept;

/// Follow the user's references, so that a queue's channels go when it does.
void hold_queue(cl_command_queue queue) noexcept;
void drop_queue(cl_command_queue queue) noexcept;

/// Set while a driver's thread runs the user's callback, where a read could wait for ever.
inline thread_local bool in_callback = false;

/// Sends the faults in a channel's bytes to the collector.
void report_faults(const std::vector<char>& channel, const Launched& launched);

}  // namespace plainfault::bounds
