#pragma once

#include <algorithm>
#include <mutex>
#include <optional>
#include <plainfault/backend/opencl/allocator.hpp>
#include <plainfault/fault/fault.hpp>
#include <vector>

#include "backend/opencl/status.hpp"
#include "memory/late/late_failure.hpp"

namespace plainfault::opencl::detail {

/// Connects a stream's work to the ledger of the allocator whose buffers it uses.
class LateFailures {
 public:
  explicit LateFailures(Allocator allocator) : allocator_(std::move(allocator)) {}

  void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer) {
    const std::lock_guard lock(mutex_);
    for (Argument& argument : arguments_) {
      if (argument.kernel != kernel || argument.index != index) continue;
      argument.buffer = buffer;
      return;
    }
    arguments_.push_back({kernel, index, buffer});
  }

  /// Calls `enqueue() -> cl_int` for as long as the owner makes room for it. Throws AllocationError
  /// if memory is why it fails, and otherwise gives its status. The work uses `buffers`, and those
  /// set on `kernel` since its last launch: any set before that have had their first use.
  template <class Enqueue>
  cl_int submit(const Work& work, cl_kernel kernel, ListView<cl_mem> buffers, const char* call,
                Enqueue enqueue) {
    const cl_int status = memory::submit_making_room(
        allocator_.ledger(), work, enqueue, [&](cl_int given) { return is_shortage(given); });
    if (status != CL_SUCCESS && !is_shortage(status)) return status;
    const std::lock_guard lock(mutex_);
    const auto is_mine = [&](const Argument& argument) { return argument.kernel == kernel; };
    handles_.assign(buffers.begin(), buffers.end());
    for (const Argument& argument : arguments_) {
      if (is_mine(argument)) handles_.emplace_back(argument.buffer);
    }
    uses_.add(work, handles_);
    if (status != CL_SUCCESS) throw AllocationError(uses_.refused(work, driver_code(status, call)));
    arguments_.erase(std::remove_if(arguments_.begin(), arguments_.end(), is_mine),
                     arguments_.end());
    return status;
  }

  /// Call this after a wait. Gives the diagnosis if memory is why the work failed.
  std::optional<AllocationError> waited(const std::optional<DeviceFailure>& failure) {
    const std::lock_guard lock(mutex_);
    const auto status = static_cast<cl_int>(failure ? failure->code : CL_SUCCESS);
    if (is_shortage(status)) {
      return AllocationError(uses_.failed({"the queue's work"}, driver_code(status, "waiting")));
    }
    uses_.completed();
    return std::nullopt;
  }

 private:
  struct Argument {
    cl_kernel kernel;
    cl_uint index;
    cl_mem buffer;
  };

  // The other two codes also stand for a wild access, or a kernel that needs too many registers.
  bool is_shortage(cl_int status) const {
    const Ledger& ledger = allocator_.ledger();
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
           (may_be_shortage(status) && ledger.totals().held.bytes > ledger.limits().total_bytes);
  }

  Allocator allocator_;
  std::mutex mutex_;
  FirstUses uses_{allocator_.ledger()};
  // These keep their storage, so that launching with the same buffers again needs no heap.
  std::vector<Argument> arguments_;
  std::vector<MemoryHandle> handles_;
};

}  // namespace plainfault::opencl::detail
