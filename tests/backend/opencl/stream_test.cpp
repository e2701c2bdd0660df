#include <gmock/gmock.h>
#include <plainfault/fault/kernel_header.hpp>

#include <chrono>
#include <thread>

#include "backend/opencl/objects.hpp"

namespace plainfault::opencl {
namespace {

using namespace test;
using testing::ElementsAre;

constexpr const char* source = R"(
kernel void unchecked(global int* out, uint value) { out[0] = value; }
kernel void high_word(global int* out) { out[0] = (ulong)get_global_id(0) >> 32; }
kernel void channel_first(PF_CHANNEL(faults), int value) { PF_REPORT_1(faults, "got {}", value); }
kernel void guarded(global int* out, int value, PF_CHANNEL(faults)) {
  if (PF_EARLIER_FAULT(faults)) return;
  if (PF_CHECK_1(faults, value >= 0, "got {}", value)) atomic_inc(out);
}
)";

struct Rig {
  explicit Rig(cl_command_queue_properties properties = 0)
      : stream(default_queue(properties).get()) {}

  Handle<cl_kernel> guarded(cl_int value) const {
    auto kernel = make_kernel(program.get(), "guarded");
    set_arguments(kernel.get(), out.get(), value);
    return kernel;
  }
  [[nodiscard]] cl_int result() const {
    return read_buffer<cl_int>(stream.queue(), out.get(), 1)[0];
  }

  Stream stream;
  Handle<cl_program> program = build(stream.context(), source, "stream.cl");
  Handle<cl_mem> out = make_buffer<cl_int>(stream.context(), {0});
};

template <class Work>
std::string driver_error(Work work) {
  try {
    work();
  } catch (const DriverError& error) {
    return error.what();
  }
  return "nothing was thrown";
}

TEST(OpenclStream, KernelWithoutAChannelKeepsItsArguments) {
  Rig rig;
  const auto kernel = make_kernel(rig.program.get(), "unchecked");
  set_arguments(kernel.get(), rig.out.get(), cl_uint{42});
  rig.stream.launch("unchecked", kernel.get(), 1);
  rig.stream.synchronize();
  EXPECT_EQ(rig.result(), 42);
}

TEST(OpenclStream, KernelWithoutArgumentNamesIsNeverGuessedAt) {
  Rig rig;
  const std::string whole = with_kernel_header(source, "stream.cl");
  const char* text = whole.c_str();
  const Handle<cl_program> program(
      clCreateProgramWithSource(rig.stream.context(), 1, &text, nullptr, nullptr));
  ASSERT_EQ(clBuildProgram(program.get(), 0, nullptr, "-w", nullptr, nullptr), CL_SUCCESS);
  const auto unchecked = make_kernel(program.get(), "unchecked");
  if (clGetKernelArgInfo(unchecked.get(), 0, CL_KERNEL_ARG_NAME, 0, nullptr, nullptr) ==
      CL_SUCCESS) {
    GTEST_SKIP() << "this driver keeps the names of arguments without being asked";
  }
  set_arguments(unchecked.get(), rig.out.get(), cl_uint{42});
  EXPECT_EQ(
      driver_error([&] {
        rig.stream.launch({"own", {"host.cpp", 3}}, unchecked.get(), 1);
      }),
      "cannot launch \"own\" at host.cpp:3: the kernel has no argument names by which to find "
      "PF_CHANNEL; build it with -cl-kernel-arg-info, or set LaunchOptions::channel_argument");

  LaunchOptions options;
  options.channel_argument = no_channel;
  rig.stream.launch("own", unchecked.get(), 1, {}, options);
  const auto guarded = make_kernel(program.get(), "guarded");
  set_arguments(guarded.get(), rig.out.get(), -1);
  options.channel_argument = 2;
  rig.stream.launch("own", guarded.get(), 1, {}, options);
  EXPECT_EQ(rig.stream.try_synchronize().faults.at(0).message, "got -1");
  EXPECT_EQ(rig.result(), 42);
}

TEST(OpenclStream, DefaultQueueKeepsItsContextUsable) {
  cl_context context = Stream(default_queue().get()).context();
  EXPECT_EQ(
      read_buffer<cl_int>(default_queue().get(), make_buffer<cl_int>(context, {7}).get(), 1)[0], 7);
}

TEST(OpenclStream, ChannelNeedNotBeLast) {
  Rig rig;
  const auto kernel = make_kernel(rig.program.get(), "channel_first");
  const cl_int value = 9;
  clSetKernelArg(kernel.get(), 2, sizeof value, &value);
  rig.stream.launch("first", kernel.get(), 1);
  EXPECT_EQ(rig.stream.try_synchronize().faults.at(0).message, "got 9");
}

TEST(OpenclStream, OutOfOrderQueueReportsByLaunchNumberAndNeverSkips) {
  if ((ask_device<cl_command_queue_properties>(CL_DEVICE_QUEUE_PROPERTIES) &
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0) {
    GTEST_SKIP() << "this device has no out-of-order queues";
  }
  Rig rig(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Handle<cl_event> gate(clCreateUserEvent(rig.stream.context(), nullptr));
  cl_event wait_for = gate.get(), second = nullptr;
  rig.stream.launch("first", rig.guarded(-1).get(), 1, {}, {{}, 1, &wait_for, nullptr});
  rig.stream.launch("second", rig.guarded(-2).get(), 1, {}, {{}, 0, nullptr, &second});
  const Handle<cl_event> owned(second);
  clFlush(rig.stream.queue());
  cl_int state = CL_QUEUED;
  for (int turn = 0; turn < 2000 && state > CL_COMPLETE; ++turn) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    clGetEventInfo(second, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
  }
  clSetUserEventStatus(gate.get(), CL_COMPLETE);
  if (state > CL_COMPLETE) {
    EXPECT_EQ(rig.stream.try_synchronize().faults.size(), 2U);
    GTEST_SKIP() << "this driver runs an out-of-order queue in order";
  }
  for (int i = 0; i < 5000; ++i) rig.stream.launch("later", rig.guarded(1).get(), 1);

  const FaultReport report = rig.stream.try_synchronize();
  ASSERT_EQ(report.faults.size(), 2U);
  EXPECT_EQ(report.faults[0].launch.label + report.faults[0].message, "firstgot -1");
  EXPECT_EQ(report.faults[1].launch.label + report.faults[1].message, "secondgot -2");
  EXPECT_EQ(rig.result(), 5000);
}

TEST(OpenclStream, ThreadIdsIncludeTheOffset) {
  Rig rig;
  LaunchOptions options;
  options.offset = {std::size_t{1} << 33U, 7};
  const auto probe = make_kernel(rig.program.get(), "high_word");
  set_arguments(probe.get(), rig.out.get());
  rig.stream.launch("probe", probe.get(), {1, 1}, {}, options);
  if (rig.result() != 2) GTEST_SKIP() << "this driver's global ids have 32 bits";
  rig.stream.launch("offset", rig.guarded(-1).get(), {2, 2}, {}, options);
  const Fault fault = rig.stream.try_synchronize().faults.at(0);
  EXPECT_THAT(fault.thread, ElementsAre(std::uint64_t{1} << 33U, 7, 0));
  EXPECT_TRUE(fault.thread_is_first);
}

TEST(OpenclStream, RefusedLaunchNamesItselfAndTheStreamGoesOn) {
  Rig rig;
  const LaunchInfo info("odd", {"host.cpp", 3});
  EXPECT_EQ(driver_error([&] { rig.stream.launch(info, rig.guarded(1).get(), 10, 3); }),
            "cannot launch \"odd\" at host.cpp:3: clEnqueueNDRangeKernel failed with "
            "CL_INVALID_WORK_GROUP_SIZE (-54)");
  EXPECT_EQ(driver_error([&] {
              rig.stream.launch(info, rig.guarded(1).get(), {4, 4}, 2);
            }),
            "cannot launch \"odd\" at host.cpp:3: the global size is 2-dimensional, and the local "
            "size is 1-dimensional");
  rig.stream.launch("fine", rig.guarded(1).get(), 4);
  rig.stream.synchronize();
  EXPECT_EQ(rig.result(), 4);
}

TEST(OpenclStream, RefusedLaunchTakesNoNumber) {
  Rig rig;
  EXPECT_THROW(rig.stream.launch("odd", rig.guarded(1).get(), 10, 3), DriverError);
  rig.stream.launch("bad", rig.guarded(-1).get(), 4);
  EXPECT_EQ(rig.stream.try_synchronize().faults.at(0).launch.number, 1U);
}

TEST(OpenclStream, NullQueueIsRefused) {
  EXPECT_EQ(driver_error([] { const Stream stream(nullptr); }),
            "clGetCommandQueueInfo failed with CL_INVALID_COMMAND_QUEUE (-36)");
}

}  // namespace
}  // namespace plainfault::opencl
