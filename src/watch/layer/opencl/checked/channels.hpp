// The channels that checked launches report to. Nothing here waits for the user's work, or puts a
// command in the user's queue: a channel is read through a queue of its own, once its launches have
// ended.
#pragma once

#include <functional>

#include "watch/layer/opencl/checked/twin_program.hpp"

namespace plainfault::bounds {

/// What a fault needs to know of its launch.
struct Launched {
  std::shared_ptr<TwinProgram> program;
  const rewriter::Kernel* kernel;
  std::uint64_t number;
  layers::Stack stack;
  /// By parameter.
  std::vector<std::shared_ptr<const layers::Stack>> allocations;
  Owned<cl_event> event;
};

/// Calls `launch`, unless no channel can be made. That gives its event, or null if it failed.
void with_channel(cl_command_queue queue, Launched launched,
                  const std::function<Owned<cl_event>(cl_mem channel, cl_uint tag)>& launch);

/// Reports the faults of all launches that have ended.
void collect_faults() noexcept;

/// Follow the user's references, so that a queue's channels go when it does.
void hold_queue(cl_command_queue queue) noexcept;
void drop_queue(cl_command_queue queue) noexcept;

/// Set while a driver's thread runs the user's callback, where a read could wait for ever.
inline thread_local bool in_callback = false;

/// Sends the faults in a channel's bytes to the command. A launch's tag is its index plus one.
void report_faults(const std::vector<char>& channel, const std::vector<Launched>& launches);

}  // namespace plainfault::bounds
