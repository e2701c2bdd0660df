// Every call by which a program can learn that a kernel has ended.
#include <new>
#include <tuple>
#include <utility>

#include "watch/layer/opencl/checked/channels.hpp"

namespace plainfault::bounds {
namespace {

constexpr std::size_t always = ~std::size_t{0};

/// What else is over once a call has waited.
enum class Waits { for_nothing_more, for_earlier_work, for_all_work };

/// Collects after the call, if the argument at `blocking` is true.
template <auto entry, Waits waits, std::size_t blocking, class Result, class... Arguments>
Result CL_API_CALL then_collect(Arguments... arguments) {
  Drain drain;
  const Result result = (cl.*entry)(arguments...);
  if constexpr (blocking != always) {
    if (std::get<blocking>(std::tie(arguments...)) == CL_FALSE) return result;
  }
  if constexpr (waits != Waits::for_nothing_more) {
    if (layers::opencl::succeeded(result)) drain.queue = std::get<0>(std::tie(arguments...));
    drain.in_any_order = waits == Waits::for_all_work;
  }
  collect_faults(drain);
  return result;
}

template <auto entry, Waits waits, std::size_t blocking = always>
void collect_after(cl_icd_dispatch& table) {
  if (table.*entry != nullptr) table.*entry = then_collect<entry, waits, blocking>;
}

cl_int CL_API_CALL get_event_info(cl_event event, cl_event_info name, size_t room, void* value,
                                  size_t* size) {
  const cl_int status = cl.clGetEventInfo(event, name, room, value, size);
  if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && value != nullptr &&
      *static_cast<const cl_int*>(value) <= CL_COMPLETE) {
    collect_faults();
  }
  return status;
}

struct Callback {
  void(CL_CALLBACK* function)(cl_event, cl_int, void*);
  void* data;
};

void CL_CALLBACK call_back(cl_event event, cl_int status, void* data) {
  const std::unique_ptr<Callback> callback(static_cast<Callback*>(data));
  const bool before = std::exchange(in_callback, true);
  callback->function(event, status, callback->data);
  in_callback = before;
}

cl_int CL_API_CALL set_callback(cl_event event, cl_int when,
                                void(CL_CALLBACK* function)(cl_event, cl_int, void*), void* data) {
  auto* callback = function != nullptr ? new (std::nothrow) Callback{function, data} : nullptr;
  if (callback == nullptr) return cl.clSetEventCallback(event, when, function, data);
  const cl_int status = cl.clSetEventCallback(event, when, call_back, callback);
  if (status != CL_SUCCESS) delete callback;
  return status;
}

cl_int CL_API_CALL retain_queue(cl_command_queue queue) {
  const cl_int status = cl.clRetainCommandQueue(queue);
  if (status == CL_SUCCESS) hold_queue(queue);
  return status;
}

cl_int CL_API_CALL release_queue(cl_command_queue queue) {
  drop_queue(queue);
  return cl.clReleaseCommandQueue(queue);
}

}  // namespace

void intercept_waits(cl_icd_dispatch& table) {
  using Table = cl_icd_dispatch;
  collect_after<&Table::clFinish, Waits::for_all_work>(table);
  collect_after<&Table::clWaitForEvents, Waits::for_nothing_more>(table);
  collect_after<&Table::clEnqueueReadBuffer, Waits::for_earlier_work, 2>(table);
  collect_after<&Table::clEnqueueReadBufferRect, Waits::for_earlier_work, 2>(table);
  collect_after<&Table::clEnqueueReadImage, Waits::for_earlier_work, 2>(table);
  collect_after<&Table::clEnqueueWriteBuffer, Waits::for_nothing_more, 2>(table);
  collect_after<&Table::clEnqueueWriteBufferRect, Waits::for_nothing_more, 2>(table);
  collect_after<&Table::clEnqueueWriteImage, Waits::for_nothing_more, 2>(table);
  collect_after<&Table::clEnqueueMapBuffer, Waits::for_earlier_work, 2>(table);
  collect_after<&Table::clEnqueueMapImage, Waits::for_earlier_work, 2>(table);
  collect_after<&Table::clEnqueueSVMMap, Waits::for_earlier_work, 1>(table);
  collect_after<&Table::clEnqueueSVMMemcpy, Waits::for_nothing_more, 1>(table);
  intercept(table.clGetEventInfo, get_event_info);
  intercept(table.clSetEventCallback, set_callback);
  intercept(table.clRetainCommandQueue, retain_queue);
  intercept(table.clReleaseCommandQueue, release_queue);
}

}  // namespace plainfault::bounds
