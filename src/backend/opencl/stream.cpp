#include <plainfault/backend/opencl/stream.hpp>
#include <plainfault/core/format.hpp>

#include <optional>
#include <string>
#include <string_view>

#include "backend/opencl/late_failures.hpp"
#include "backend/opencl/status.hpp"
#include "backend/opencl/transport.hpp"
#include "fault/refusal.hpp"
#include "fault/tracker.hpp"
#include "memory/late/late_failure.hpp"

namespace plainfault::opencl {
namespace {

using plainfault::detail::refusal;

void require(const LaunchInfo& info, cl_int status, std::string_view call) {
  if (status != CL_SUCCESS) throw refusal(info, detail::failure_text(status, call), status);
}

// The index of PF_CHANNEL's first parameter. The name of its second ends in a way of its own.
cl_uint find_channel(const LaunchInfo& info, cl_kernel kernel) {
  constexpr std::string_view ending = "_pf_tag";
  cl_uint count = 0;
  require(info, clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr),
          "clGetKernelInfo");
  for (cl_uint i = count; i-- > 1;) {
    char text[256];
    const cl_int status =
        clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_NAME, sizeof text, text, nullptr);
    if (status == CL_KERNEL_ARG_INFO_NOT_AVAILABLE) {
      throw refusal(info,
                    "the kernel has no argument names by which to find PF_CHANNEL; build it with "
                    "-cl-kernel-arg-info, or set LaunchOptions::channel_argument",
                    status);
    }
    if (status != CL_SUCCESS) continue;
    const std::string_view name(text);
    if (name.size() > ending.size() && name.substr(name.size() - ending.size()) == ending)
      return i - 1;
  }
  return no_channel;
}

cl_int set_channel(cl_kernel kernel, cl_uint argument, cl_mem channel, cl_uint tag) {
  if (argument == no_channel) return CL_SUCCESS;
  const cl_int status = clSetKernelArg(kernel, argument + 1, sizeof tag, &tag);
  return status != CL_SUCCESS ? status : clSetKernelArg(kernel, argument, sizeof(cl_mem), &channel);
}

const std::size_t* sizes_or_null(const Range& range) {
  return range.dimensions != 0 ? range.sizes : nullptr;
}

}  // namespace

struct Stream::State {
  explicit State(cl_command_queue queue) : transport(queue) {}

  FaultReport wait(std::optional<AllocationError>& shortage) {
    FaultReport report = tracker.synchronize();
    if (late) shortage = late->waited(report.device_failure);
    if (shortage) report.device_failure->message = shortage->what();
    return report;
  }

  std::optional<detail::LateFailures> late;
  detail::BufferTransport transport;
  plainfault::detail::Tracker tracker{transport};
};

Stream::Stream(cl_command_queue queue) : state_(std::make_unique<State>(queue)) {}
Stream::Stream(cl_command_queue queue, const Allocator& allocator) : Stream(queue) {
  state_->late.emplace(allocator);
}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

void Stream::launch(const LaunchInfo& info, cl_kernel kernel, const Range& global,
                    const Range& local, const LaunchOptions& options) {
  for (const Range* range : {&local, &options.offset}) {
    if (range->dimensions == 0 || range->dimensions == global.dimensions) continue;
    std::string reason;
    format_to(reason, "the global size is {}-dimensional, and the {} is {}-dimensional",
              {global.dimensions, range == &local ? "local size" : "offset", range->dimensions});
    throw refusal(info, reason, CL_INVALID_WORK_DIMENSION);
  }
  const cl_uint argument =
      options.channel_argument ? *options.channel_argument : find_channel(info, kernel);
  const auto enqueue = [&] {
    cl_int setting = CL_SUCCESS;
    cl_int status = CL_SUCCESS;
    state_->tracker.launch(info, [&](cl_uint tag) {
      setting = set_channel(kernel, argument, state_->transport.buffer(), tag);
      if (setting != CL_SUCCESS) return false;
      status = clEnqueueNDRangeKernel(
          queue(), kernel, global.dimensions, sizes_or_null(options.offset), global.sizes,
          sizes_or_null(local), options.wait_count, options.wait_for, options.event);
      return status == CL_SUCCESS;
    });
    require(info, setting, "setting PF_CHANNEL");
    return status;
  };
  constexpr const char* call = "clEnqueueNDRangeKernel";
  auto& late = state_->late;
  if (!late) return require(info, enqueue(), call);
  const Work work = {"launch", info.label, info.where};
  require(info, late->submit(work, kernel, {}, call, enqueue), call);
}

void Stream::set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer) {
  detail::require(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffer), "clSetKernelArg");
  if (state_->late) state_->late->set_buffer(kernel, index, buffer);
}

void Stream::copy(const LaunchInfo& info, ListView<cl_mem> buffers,
                  const std::function<cl_int(cl_command_queue)>& enqueue) {
  constexpr const char* call = "the copy";
  const auto on_queue = [&] { return enqueue(queue()); };
  const Work work = {"copy", info.label, info.where};
  const cl_int status =
      state_->late ? state_->late->submit(work, nullptr, buffers, call, on_queue) : on_queue();
  if (status != CL_SUCCESS) throw refusal(info, detail::status_text(status), status, "copy");
}

void Stream::write(const LaunchInfo& info, cl_mem buffer, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  copy(info, {buffer},
       [&](cl_command_queue on) { return detail::write_and_wait(on, buffer, from, bytes); });
}

void Stream::read(const LaunchInfo& info, cl_mem buffer, void* to, std::size_t bytes) {
  if (bytes == 0) return;
  copy(info, {buffer}, [&](cl_command_queue on) {
    return clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, bytes, to, 0, nullptr, nullptr);
  });
}

void Stream::synchronize() {
  std::optional<AllocationError> shortage;
  FaultReport report = state_->wait(shortage);
  memory::throw_if_failed(std::move(report), shortage);
}

FaultReport Stream::try_synchronize() {
  std::optional<AllocationError> shortage;
  return state_->wait(shortage);
}

cl_command_queue Stream::queue() const noexcept { return state_->transport.queue(); }

cl_context Stream::context() const noexcept { return state_->transport.context(); }

}  // namespace plainfault::opencl
