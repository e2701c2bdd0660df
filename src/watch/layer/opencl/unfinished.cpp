// The launches that have not ended, for a wait that goes on and for a device that is lost.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "watch/layer/opencl/ask.hpp"
#include "watch/layer/opencl/intercepts.hpp"
#include "watch/layer/opencl/kernels.hpp"
#include "watch/layer/work/waits.hpp"

namespace plainfault::layers::opencl {
namespace {

cl_icd_dispatch beneath;

/// OpenCL has no code for it. These are what drivers give after a kernel has crashed or a reset.
bool says_lost(cl_int status) {
  constexpr cl_int nvidia_illegal_access = -9999;
  return status == CL_OUT_OF_RESOURCES || status == CL_DEVICE_NOT_AVAILABLE ||
         status == CL_INVALID_COMMAND_QUEUE || status == nvidia_illegal_access;
}

struct Launch {
  std::shared_ptr<const std::string> name;
  cl_command_queue queue = nullptr;
  cl_uint dimensions = 0;
  std::size_t global[3] = {};
  std::size_t local[3] = {};
  StackId stack = 0;
  std::uint64_t follows = 0;  ///< The driver had the launches up to this one before it.
  bool failed = false;
};

class Launches final : public Queues {
 public:
  [[nodiscard]] const char* api() const override { return "OpenCL"; }

  /// An in-order queue's later launches cannot have begun. But a driver that has failed may not
  /// have said which had ended, so then all are listed.
  void list(Listing& listing, const journal::Stopped& why) override {
    const bool is_wait = why.cause == journal::Stopped::Cause::wait;
    const std::lock_guard lock(mutex_);
    std::map<cl_command_queue, std::uint64_t> firsts;
    for (const auto& [number, launch] : launches_) {
      const Queue& queue = queues_[launch.queue];
      if (is_wait && launch.failed) continue;
      // Two threads' launches may have reached the queue in either order.
      const std::uint64_t first = firsts.try_emplace(launch.queue, number).first->second;
      if (is_wait && queue.is_in_order && launch.follows >= first) continue;
      if (listing.work.size() == Listing::most) {
        listing.has_unlisted = true;
        return;
      }
      journal::Unfinished& work = listing.work.emplace_back();
      work.name = launch.name ? *launch.name : "";
      work.number = number;
      work.queue = "queue " + std::to_string(queue.number);
      work.global.assign(launch.global, launch.global + launch.dimensions);
      if (launch.local[0] != 0) work.local.assign(launch.local, launch.local + launch.dimensions);
      work.stack = launch.stack;
    }
  }

  void queue_made(cl_command_queue queue) {
    const std::lock_guard lock(mutex_);
    queues_.erase(queue);
  }

  /// The driver says when it has ended. No event is kept, since one may keep its buffers alive.
  void add(Launch launch, cl_event event) {
    std::unique_lock lock(mutex_);
    if (queues_.count(launch.queue) == 0) {
      lock.unlock();
      const auto properties = ask<cl_command_queue_properties>(driver.clGetCommandQueueInfo,
                                                               launch.queue, CL_QUEUE_PROPERTIES);
      lock.lock();
      queues_[launch.queue] = {++queues_seen_,
                               (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0};
    }
    const std::uintptr_t number = ++count_;
    launches_.emplace_hint(launches_.end(), number, std::move(launch));
    lock.unlock();
    const auto on_end = [](cl_event, cl_int status, void* data) {
      per_process<Launches>().ended(reinterpret_cast<std::uintptr_t>(data), status);
    };
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (driver.clSetEventCallback(event, CL_COMPLETE, on_end, reinterpret_cast<void*>(number)) !=
        CL_SUCCESS)
      ended(number, CL_COMPLETE);
  }

  /// A driver need not call back before a wait returns, and some never do for a cancelled launch.
  void finished(cl_command_queue queue, std::uint64_t up_to) {
    const std::lock_guard lock(mutex_);
    for (auto each = launches_.begin(); each != launches_.end() && each->first <= up_to;)
      each = each->second.queue == queue ? launches_.erase(each) : std::next(each);
  }

  void failed(const char* call, cl_int status) noexcept {
    std::unique_lock lock(mutex_);
    if (launches_.empty() ||
        std::exchange(reported_, launches_.begin()->first) == launches_.begin()->first)
      return;
    lock.unlock();
    if_heap_allows([&] {
      report({journal::Stopped::Cause::device,
              {},
              "the OpenCL device failed",
              owned(driver_code(status, call)),
              capture_stack()});
    });
    lock.lock();
    for (auto each = launches_.begin(); each != launches_.end();)
      each = each->second.failed ? launches_.erase(each) : std::next(each);
  }

  bool knows(cl_command_queue queue) {
    const std::lock_guard lock(mutex_);
    return queues_.count(queue) != 0;
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  struct Queue {
    std::uint64_t number = 0;
    bool is_in_order = false;
  };

  void ended(std::uint64_t number, cl_int status) {
    const std::lock_guard lock(mutex_);
    const auto found = launches_.find(number);
    if (found == launches_.end()) return;
    found->second.failed = says_lost(status);
    if (!found->second.failed) launches_.erase(found);
  }

  std::mutex mutex_;
  std::map<std::uint64_t, Launch> launches_;
  std::unordered_map<cl_command_queue, Queue> queues_;
  std::uint64_t queues_seen_ = 0;
  std::uint64_t reported_ = 0;
  std::atomic<std::uint64_t> count_{0};
};

Launches& launches() { return per_process<Launches>(); }

/// `submit(event)` calls the driver.
template <class Submit>
cl_int follow(Launch launch, cl_kernel kernel, cl_event* event, Submit submit) {
  cl_event own = nullptr;
  launch.follows = launches().count();
  const cl_int status = submit(event != nullptr ? event : &own);
  if (status != CL_SUCCESS) return status;
  launch.stack = capture_stack();
  if (const auto known = find_kernel(kernel)) launch.name = known->name;
  if_heap_allows([&] { launches().add(std::move(launch), event != nullptr ? *event : own); });
  if (own != nullptr) driver.clReleaseEvent(own);
  return status;
}

cl_int launch_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                    const std::size_t* offset, const std::size_t* global, const std::size_t* local,
                    cl_uint waits, const cl_event* wait_list, cl_event* event) {
  Launch launch{nullptr, queue, global != nullptr && dimensions <= 3 ? dimensions : 0};
  std::copy_n(global, launch.dimensions, launch.global);
  if (local != nullptr) std::copy_n(local, launch.dimensions, launch.local);
  return follow(launch, kernel, event, [&](cl_event* made) {
    return beneath.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits,
                                          wait_list, made);
  });
}

cl_int launch_task(cl_command_queue queue, cl_kernel kernel, cl_uint waits,
                   const cl_event* wait_list, cl_event* event) {
  return follow({nullptr, queue}, kernel, event, [&](cl_event* made) {
    return beneath.clEnqueueTask(queue, kernel, waits, wait_list, made);
  });
}

/// A map gives its status through its last argument, which may be null.
template <class Function, class... Values>
auto waiting_in(const char* call, bool blocks, Function function, Values... values) {
  if (!blocks) return function(values...);
  const auto result = [&] {
    const Waiting waiting(launches(), call);
    return function(values...);
  }();
  const auto arguments = std::tie(values...);
  cl_int status = CL_SUCCESS;
  if constexpr (std::is_same_v<decltype(result), const cl_int>) {
    status = result;
  } else if (const cl_int* given = std::get<sizeof...(Values) - 1>(arguments)) {
    status = *given;
  }
  if constexpr (std::is_same_v<std::tuple_element_t<0, std::tuple<Values...>>, cl_command_queue>) {
    if (status == CL_INVALID_COMMAND_QUEUE && !launches().knows(std::get<0>(arguments)))
      return result;
  }
  if (status == CL_SUCCESS) Queues::done_waiting();
  if (says_lost(status)) launches().failed(call, status);
  return result;
}

cl_int finish(cl_command_queue queue) {
  const std::uint64_t before = launches().count();
  const cl_int status = waiting_in("clFinish", true, beneath.clFinish, queue);
  if (status == CL_SUCCESS) launches().finished(queue, before);
  return status;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  constexpr const char* call = "clWaitForEvents";
  const cl_int status = waiting_in(call, true, beneath.clWaitForEvents, count, events);
  if (status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) return status;
  for (cl_event event : ListView<cl_event>(events, count)) {
    const auto state = ask<cl_int>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (says_lost(state)) launches().failed(call, state);
  }
  return status;
}

cl_int get_event_info(cl_event event, cl_event_info name, std::size_t room, void* value,
                      std::size_t* size) {
  const cl_int status = beneath.clGetEventInfo(event, name, room, value, size);
  if (status != CL_SUCCESS || name != CL_EVENT_COMMAND_EXECUTION_STATUS || value == nullptr)
    return status;
  const cl_int state = *static_cast<const cl_int*>(value);
  if (state > CL_COMPLETE) launches().still_waiting("clGetEventInfo", launches().count());
  if (state <= CL_COMPLETE) Queues::done_waiting();
  if (says_lost(state)) launches().failed("clGetEventInfo", state);
  return status;
}

cl_command_queue made(cl_command_queue queue) {
  launches().queue_made(queue);
  return queue;
}

}  // namespace

#define PF_MAY_BLOCK(call)                                                                      \
  intercept(table.call, [](cl_command_queue queue, auto object, cl_bool blocks, auto... rest) { \
    return waiting_in(#call, blocks != CL_FALSE, beneath.call, queue, object, blocks, rest...); \
  })

#define PF_MAY_BLOCK_ON_SVM(call)                                                       \
  intercept(table.call, [](cl_command_queue queue, cl_bool blocks, auto... rest) {      \
    return waiting_in(#call, blocks != CL_FALSE, beneath.call, queue, blocks, rest...); \
  })

void intercept_unfinished(cl_icd_dispatch& table) {
  beneath = table;
  if (following().mark_every != 0 && table.clSetEventCallback != nullptr) {
    intercept(table.clEnqueueNDRangeKernel, launch_range);
    intercept(table.clEnqueueTask, launch_task);
  }
  intercept(table.clCreateCommandQueue,
            [](auto... all) { return made(beneath.clCreateCommandQueue(all...)); });
  intercept(table.clCreateCommandQueueWithProperties,
            [](auto... all) { return made(beneath.clCreateCommandQueueWithProperties(all...)); });
  intercept(table.clFinish, finish);
  intercept(table.clWaitForEvents, wait_for_events);
  intercept(table.clGetEventInfo, get_event_info);
  PF_MAY_BLOCK(clEnqueueReadBuffer);
  PF_MAY_BLOCK(clEnqueueReadBufferRect);
  PF_MAY_BLOCK(clEnqueueReadImage);
  PF_MAY_BLOCK(clEnqueueWriteBuffer);
  PF_MAY_BLOCK(clEnqueueWriteBufferRect);
  PF_MAY_BLOCK(clEnqueueWriteImage);
  PF_MAY_BLOCK(clEnqueueMapBuffer);
  PF_MAY_BLOCK(clEnqueueMapImage);
  PF_MAY_BLOCK_ON_SVM(clEnqueueSVMMap);
  PF_MAY_BLOCK_ON_SVM(clEnqueueSVMMemcpy);
}

}  // namespace plainfault::layers::opencl
