// What a real machine cannot be made to do, or to show.
#include "backend/cuda/graph.hpp"
#include "doubles/cuda/driver/control.hpp"

namespace {
int runtime_version = CUDART_VERSION;
}  // namespace

extern "C" cudaError_t __wrap_cudaRuntimeGetVersion(int* version) {
  *version = runtime_version;
  return cudaSuccess;
}

namespace plainfault::cuda::test {
namespace {

constexpr std::uint64_t mib = 1 << 20;

class CudaRuntime : public OnDevice {
 protected:
  // Earlier tests leave the channels of their graphs, and memory in the pools.
  CudaRuntime() {
    for (const int device : {1, 0}) {
      succeed(cudaSetDevice(device));
      succeed(cudaDeviceSynchronize());
      succeed(cudaDeviceReset());
    }
  }

  ~CudaRuntime() override {
    cuda_double_set_driver(cudaSuccess, CUDART_VERSION);
    cuda_double_set_sticky(0, cudaSuccess);
    runtime_version = CUDART_VERSION;
  }
};

TEST_F(CudaRuntime, MissingDeviceSaysWhatIsMissing) {
  const auto reason = [](cudaError_t status, int driver_version) {
    cuda_double_set_driver(status, driver_version);
    std::string text = thrown<DriverError>([] { const Stream stream; });
    EXPECT_EQ(thrown<DriverError>([] { const Allocator allocator; }), text);
    return text;
  };
  const std::string none = "cannot use CUDA: ";
  EXPECT_EQ(reason(cudaErrorInsufficientDriver, 0), none + "no NVIDIA driver is installed");
  EXPECT_EQ(reason(cudaErrorInsufficientDriver, 11040),
            none + "the driver supports CUDA 11.4, and this program was built with " +
                std::to_string(CUDART_VERSION / 1000) + "." +
                std::to_string(CUDART_VERSION / 10 % 100));
  EXPECT_EQ(reason(cudaErrorNoDevice, CUDART_VERSION),
            none + "the driver finds no device (CUDA_VISIBLE_DEVICES may hide them)");
  EXPECT_EQ(reason(cudaErrorDevicesUnavailable, CUDART_VERSION),
            none +
                "cudaGetDeviceCount failed with cudaErrorDevicesUnavailable (46): CUDA-capable "
                "device(s) is/are busy or unavailable");
}

TEST_F(CudaRuntime, RuntimeOfAnotherMajorVersionIsRefusedBeforeAnyOtherCall) {
  runtime_version = 11080;
  const std::string refusal =
      "cannot use CUDA: plainfault was built with CUDA " + std::to_string(CUDART_VERSION / 1000) +
      "." + std::to_string(CUDART_VERSION / 10 % 100) +
      ", and this program links the runtime of CUDA 11.8; build both with one major version";
  EXPECT_EQ(thrown<DriverError>([] { const Stream stream; }), refusal);
  EXPECT_EQ(thrown<DriverError>([] { const Allocator allocator(0); }), refusal);
  EXPECT_EQ(thrown<DriverError>([] { (void)profile(0); }), refusal);
  runtime_version = CUDART_VERSION + 10;
  EXPECT_EQ(device_count(), 2);
}

TEST_F(CudaRuntime, LaunchThatMeetsOtherCodesStickyErrorGivesTheReport) {
  Device device;
  capture(device.stream.get(), [&] { device.launch_on_index("destroyed", "index_put"); });
  device.synchronize();
  const auto graph =
      capture(device.stream.get(), [&] { device.launch_on_index("a", "index_put"); });
  device.stream.launch({"decode step", here}, graph.get());
  EXPECT_EQ(thrown<AcceleratorError>([&] {
              device.stream.launch({"next", here}, [&](Channel) {
                cuda_double_set_sticky(0, cudaErrorIllegalAddress);
                return cudaMemsetAsync(nullptr, 0, 0, device.stream.get());
              });
            }),
            "work on CUDA device 0 failed with cudaErrorIllegalAddress (700): an illegal "
            "memory access was encountered\n"
            "  context  cannot be used again; restart the process\n"
            "  recent   #3 \"decode step\", model.cpp:7\n"
            "           #4 \"next\", model.cpp:7");
  cuda_double_set_sticky(0, cudaSuccess);
}

TEST_F(CudaRuntime, RefusedLaunchIsNotAmongTheRecentOnes) {
  Stream stream;
  EXPECT_THROW(stream.launch("refused", [](Channel) { return cudaErrorInvalidValue; }),
               DriverError);
  stream.launch({"queued", here}, [](Channel) {});
  cuda_double_set_sticky(0, cudaErrorIllegalAddress);
  EXPECT_THAT(to_string(stream.try_synchronize()),
              testing::EndsWith("\n  recent   #1 \"queued\", model.cpp:7"));
}

TEST_F(CudaRuntime, UncorrectableHardwareErrorsAreUnrecoverable) {
  for (const cudaError_t status : {cudaErrorECCUncorrectable, cudaErrorNvlinkUncorrectable}) {
    cuda_double_set_sticky(0, cudaSuccess);
    Stream stream;
    cuda_double_set_sticky(0, status);
    const DeviceFailure failure = stream.try_synchronize().device_failure.value();
    EXPECT_EQ(failure.code, status);
    EXPECT_FALSE(failure.recoverable);
  }
}

TEST_F(CudaRuntime, LaunchIntoASpoiledCaptureSaysSo) {
  Device device;
  succeed(cudaStreamBeginCapture(device.stream.get(), cudaStreamCaptureModeGlobal));
  void* memory = nullptr;
  EXPECT_EQ(cudaMalloc(&memory, 1), cudaErrorStreamCaptureUnsupported);
  EXPECT_EQ(
      thrown<DriverError>([&] {
        device.launch_on_index({"put", here}, "index_put");
      }),
      "cannot launch \"put\" at model.cpp:7: it failed with cudaErrorStreamCaptureInvalidated "
      "(901): operation failed due to a previous error during capture");
  cudaGraph_t graph = nullptr;
  cudaStreamEndCapture(device.stream.get(), &graph);
  cudaGetLastError();
}

TEST_F(CudaRuntime, LegacyStreamBlamesNoLaunchForAnotherStreamsCapture) {
  Stream stream;
  stream.launch("innocent", [](Channel) {});
  cudaStream_t blocking = nullptr;
  succeed(cudaStreamCreate(&blocking));
  succeed(cudaStreamBeginCapture(blocking, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(to_string(stream.try_synchronize()),
            "error: cannot synchronize a stream during a graph capture: end the capture first");
  cudaGraph_t graph = nullptr;
  succeed(cudaStreamEndCapture(blocking, &graph));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_TRUE(stream.try_synchronize().ok());
}

TEST_F(CudaRuntime, TagsOfDestroyedGraphsAreUsedAgain) {
  Device device;
  std::set<std::uint32_t> tags;
  for (int i = 0; i < 100; ++i) {
    capture(device.stream.get(), [&] {
      device.stream.launch("captured", [&](Channel faults) { tags.insert(faults.tag); });
    });
    device.synchronize();
  }
  EXPECT_EQ(tags.size(), 2U);
}

TEST_F(CudaRuntime, StreamFreesEverythingUnlessAGraphStillUsesItsChannel) {
  const std::size_t before = cuda_double_allocations();
  const auto graph_of = [](Device&& device) {
    return capture(device.stream.get(), [&] { device.launch_on_index("any", "two_files"); });
  };
  graph_of(Device());
  EXPECT_EQ(cuda_double_allocations(), before);
  const auto graph = graph_of(Device());
  EXPECT_EQ(cuda_double_allocations(), before + 1);
}

TEST_F(CudaRuntime, StreamThatOutlivesTheRuntimeIsQuiet) {
  testing::internal::CaptureStderr();
  {
    const Stream stream;
    cuda_double_set_driver(cudaErrorCudartUnloading, CUDART_VERSION);
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(CudaRuntime, FullDeviceNamesItsHolders) {
  Allocator allocator(1);
  const Allocation weights = allocator.allocate(Request::buffer("weights", 900 * mib, here));
  cudaPointerAttributes attributes = {};
  succeed(cudaPointerGetAttributes(&attributes, weights.data()));
  EXPECT_EQ(attributes.device, 1);
  int current = -1;
  succeed(cudaGetDevice(&current));
  EXPECT_EQ(current, 0);
  EXPECT_EQ(thrown<AllocationError>([&] {
              (void)allocator.allocate(Request::buffer({"x", DType::float16, {64, 1 << 20}}, here));
            }),
            "cannot allocate \"x\" float16(64, 1048576): it needs 128.0 MiB, and other allocations "
            "leave 60.0 MiB of 1.0 GiB\n"
            "  short    by 68.0 MiB, for this request alone\n"
            "  fits     with axis 0 <= 30, or with axis 1 <= 491520\n"
            "  at       model.cpp:7\n"
            "  driver   cudaMalloc gave cudaErrorMemoryAllocation (2)\n"
            "  in use   900.0 MiB of 1.0 GiB; 64.0 MiB more is held elsewhere\n"
            "  holders  \"weights\" 900.0 MiB in 1 allocation, at model.cpp:7");
}

TEST_F(CudaRuntime, PoolsIdleMemoryIsNotSaidToBeHeldElsewhere) {
  Allocator allocator;
  static_cast<void>(allocator.allocate(Request::buffer("scratch", 800 * mib), nullptr));
  const Allocation weights = allocator.allocate(Request::buffer("weights", 100 * mib));
  try {
    static_cast<void>(allocator.allocate(Request::buffer("x", 900 * mib), nullptr));
    FAIL() << "nothing was thrown";
  } catch (const AllocationError& error) {
    EXPECT_EQ(error.verdict(), Verdict::full) << error.what();
    EXPECT_EQ(error.diagnosis().shortfall, 40 * mib);
  }
}

}  // namespace
}  // namespace plainfault::cuda::test
