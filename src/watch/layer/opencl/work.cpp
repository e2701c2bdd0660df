// Many drivers take memory only when a launch or a copy first uses it, and fail there.
#include <algorithm>
#include <array>

#include "watch/layer/opencl/kernels.hpp"
#include "watch/layer/opencl/objects.hpp"

namespace plainfault::layers::opencl {
namespace {

using journal::Action;

/// CL_OUT_OF_RESOURCES is left out: it is also what a kernel that crashed gives.
bool lacks_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

journal::FirstUsed describe(cl_kernel kernel, const char* call, const FirstUse& use) {
  char name[1024] = "";
  if (kernel != nullptr) {
    next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, nullptr);
  }
  return {0, kernel != nullptr ? Action::launch : Action::call, kernel != nullptr ? name : call,
          use.numbers};
}

/// `submit()` calls the driver, and gives its status. `kernel` is null for a copy.
template <class Submit>
cl_int watch(const char* call, cl_command_queue queue, cl_kernel kernel,
             ListView<const void*> handles, Submit submit) {
  FirstUse use;
  if (any_unused()) if_heap_allows([&] { use = mark_used(handles); });
  const cl_int status = submit();
  if (status != CL_SUCCESS) mark_unused(handles, use);
  if_heap_allows([&] {
    if (status == CL_SUCCESS && use.device != nullptr) {
      use.device->first_used(describe(kernel, call, use));
    } else if (Device* device = lacks_memory(status) ? device_of(queue) : nullptr) {
      device->work_failed(describe(kernel, call, use), driver_code(status, call));
    }
  });
  return status;
}

template <class Submit>
cl_int launch(const char* call, cl_command_queue queue, cl_kernel kernel, Submit submit) {
  Device::step();
  std::vector<const void*> handles;
  if (const auto known = any_unused() ? find_kernel(kernel) : nullptr) {
    if_heap_allows([&] {
      const std::lock_guard lock(known->mutex);
      for (const Argument& argument : known->arguments) handles.push_back(argument.handle());
    });
  }
  return watch(call, queue, kernel, handles, submit);
}

/// The memory objects among the arguments of a call.
template <class... Values>
std::array<const void*, sizeof...(Values)> objects_in(Values... values) {
  const auto object = [](auto value) -> const void* {
    if constexpr (std::is_same_v<decltype(value), cl_mem>) return value;
    return nullptr;
  };
  return {object(values)...};
}

/// A map gives its status through its last argument.
template <class Function, class... Values>
void* map(const char* call, Function function, cl_command_queue queue, cl_mem memory,
          cl_int* result, Values... values) {
  void* address = nullptr;
  const cl_int status = watch(call, queue, nullptr, objects_in(memory), [&] {
    cl_int given = CL_SUCCESS;
    address = function(queue, memory, values..., &given);
    return given;
  });
  if (result != nullptr) *result = status;
  return address;
}

/// `owner` is a queue or an event.
template <class Owner>
cl_int after_wait(const char* call, Owner owner, cl_int status) {
  Device* device = status == CL_SUCCESS || lacks_memory(status) ? device_of(owner) : nullptr;
  if (device == nullptr) return status;
  if (status == CL_SUCCESS) {
    device->work_done();
  } else {
    device->work_failed({0, Action::wait, {}, {}}, driver_code(status, call));
  }
  return status;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  const cl_int status = next.clWaitForEvents(count, events);
  if (status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && !lacks_memory(status))
    return status;
  for (cl_event event : ListView<cl_event>(events, count)) {
    cl_int state = CL_COMPLETE;
    next.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
    if (lacks_memory(status)) state = status;
    if (!lacks_memory(state)) continue;
    after_wait("clWaitForEvents", event, state);
    break;
  }
  return status;
}

}  // namespace

#define PF_INTERCEPT_COPY(call)                                    \
  intercept(table.call, [](cl_command_queue queue, auto... rest) { \
    return watch(#call, queue, nullptr, objects_in(rest...),       \
                 [&] { return next.call(queue, rest...); });       \
  })

#define PF_INTERCEPT_LAUNCH(call)                                                           \
  intercept(table.call, [](cl_command_queue queue, cl_kernel kernel, auto... rest) {        \
    return launch(#call, queue, kernel, [&] { return next.call(queue, kernel, rest...); }); \
  })

void intercept_work(cl_icd_dispatch& table) {
  PF_INTERCEPT_LAUNCH(clEnqueueNDRangeKernel);
  PF_INTERCEPT_LAUNCH(clEnqueueTask);
  PF_INTERCEPT_COPY(clEnqueueReadBuffer);
  PF_INTERCEPT_COPY(clEnqueueReadBufferRect);
  PF_INTERCEPT_COPY(clEnqueueWriteBuffer);
  PF_INTERCEPT_COPY(clEnqueueWriteBufferRect);
  PF_INTERCEPT_COPY(clEnqueueFillBuffer);
  PF_INTERCEPT_COPY(clEnqueueCopyBuffer);
  PF_INTERCEPT_COPY(clEnqueueCopyBufferRect);
  PF_INTERCEPT_COPY(clEnqueueReadImage);
  PF_INTERCEPT_COPY(clEnqueueWriteImage);
  PF_INTERCEPT_COPY(clEnqueueFillImage);
  PF_INTERCEPT_COPY(clEnqueueCopyImage);
  PF_INTERCEPT_COPY(clEnqueueCopyImageToBuffer);
  PF_INTERCEPT_COPY(clEnqueueCopyBufferToImage);
  intercept(table.clEnqueueMigrateMemObjects,
            [](cl_command_queue queue, cl_uint count, const cl_mem* objects, auto... rest) {
              std::vector<const void*> handles;
              if (objects != nullptr)
                if_heap_allows([&] { handles.assign(objects, objects + count); });
              return watch("clEnqueueMigrateMemObjects", queue, nullptr, handles, [&] {
                return next.clEnqueueMigrateMemObjects(queue, count, objects, rest...);
              });
            });
  intercept(table.clEnqueueMapBuffer,
            [](auto queue, auto buffer, auto blocking, auto flags, auto offset, auto size,
               auto waits, auto wait_list, auto event, auto result) {
              return map("clEnqueueMapBuffer", next.clEnqueueMapBuffer, queue, buffer, result,
                         blocking, flags, offset, size, waits, wait_list, event);
            });
  intercept(table.clEnqueueMapImage, [](auto queue, auto image, auto blocking, auto flags,
                                        auto origin, auto region, auto row_pitch, auto slice_pitch,
                                        auto waits, auto wait_list, auto event, auto result) {
    return map("clEnqueueMapImage", next.clEnqueueMapImage, queue, image, result, blocking, flags,
               origin, region, row_pitch, slice_pitch, waits, wait_list, event);
  });
  intercept(table.clFinish, [](cl_command_queue queue) {
    return after_wait("clFinish", queue, next.clFinish(queue));
  });
  intercept(table.clWaitForEvents, wait_for_events);
}

}  // namespace plainfault::layers::opencl
