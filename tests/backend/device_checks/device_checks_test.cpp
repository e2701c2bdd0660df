// These run on a GPU, and on the double of CUDA with its interpreter of PTX.
#include <gmock/gmock.h>
#include <plainfault/device_checks.hpp>

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "kernels.hpp"

namespace plainfault::device_checks {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// Each fault as "<message> x<count>", after anything else that is wrong.
std::vector<std::string> lines(const FaultReport& report) {
  std::vector<std::string> lines;
  if (report.damage != nullptr) lines.emplace_back(report.damage);
  if (report.device_failure) lines.push_back(report.device_failure->message);
  for (const Fault& fault : report.faults) {
    lines.push_back(fault.message + " x" + std::to_string(fault.count));
  }
  return lines;
}

/// A stream and room for results, on the current device.
struct Lane {
  Lane() {
    EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    EXPECT_EQ(cudaMalloc(reinterpret_cast<void**>(&out), 1024), cudaSuccess);
  }
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() {
    cudaStreamDestroy(stream);
    cudaFree(out);
  }

  [[nodiscard]] std::vector<int> results(std::size_t count) const {
    std::vector<int> values(count);
    EXPECT_EQ(cudaMemcpy(values.data(), out, 4 * count, cudaMemcpyDeviceToHost), cudaSuccess);
    return values;
  }

  cudaStream_t stream = nullptr;
  int* out = nullptr;
};

class DeviceChecks : public testing::Test {
 protected:
  void SetUp() override {
    if (const cudaError_t status = cudaGetDeviceCount(&devices_); status != cudaSuccess) {
      GTEST_SKIP() << "cannot use CUDA: " << cudaGetErrorName(status);
    }
  }

  void TearDown() override {
    if (!IsSkipped()) {
      EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    }
  }

  int devices_ = 0;
};

TEST_F(DeviceChecks, FaultInADeviceFunctionIsThrownOnceAndTheNextLaunchWorks) {
  const Lane lane;
  look_up(lane.stream, 2, 4, lane.out);
  try {
    synchronize(lane.stream);
    FAIL() << "nothing was thrown";
  } catch (const AcceleratorError& error) {
    EXPECT_STREQ(error.what(),
                 "index 4 is out of bounds for dimension 0 with size 4\n"
                 "  at       element, look_up.cu:10\n"
                 "  failed   2 times, first in thread (2, 0, 0)\n"
                 "  launch   not known, since the check takes no channel");
  }
  EXPECT_THAT(lane.results(4), ElementsAre(20, 30, -1, -1));

  look_up(lane.stream, 0, 4, lane.out);
  synchronize(lane.stream);
  EXPECT_THAT(lane.results(4), ElementsAre(0, 10, 20, 30));

  look_up(lane.stream, -7, 1, lane.out);
  EXPECT_THAT(lines(try_synchronize(lane.stream)),
              ElementsAre("index -7 is out of bounds for dimension 0 with size 4 x1"));
}

TEST_F(DeviceChecks, EveryCheckHasAFormAndAFileListsThemAsTheyFailed) {
  const Lane lane;
  check_each_way(lane.stream, 2, lane.out);
  EXPECT_THAT(lines(try_synchronize(lane.stream)), IsEmpty());
  EXPECT_THAT(lane.results(7), ElementsAre(2, 2, 1, 1, 1, 1, 1));

  check_each_way(lane.stream, 3, lane.out);
  EXPECT_THAT(
      lines(try_synchronize(lane.stream)),
      ElementsAre("no values x1", "the row does not fit (2, 3) x1",
                  "index 3 is out of bounds for dimension 1 with size 3 x1",
                  "index 3 at position 20 is out of bounds for dimension 2 with size 3 x1",
                  "index 3 at position 30 is out of bounds for dimension 3 with size 3 x1",
                  "index 3 is out of bounds for dimension 4 with size 3 x1",
                  "index 3 at position 50 is out of bounds for dimension 5 with size 3 x1",
                  "value 3 is outside the range [0, 2.5] x1", "value inf is not finite x1"));
  EXPECT_THAT(lane.results(7), testing::Each(0));
}

TEST_F(DeviceChecks, OneCallReportsEveryFileAndSharedLibrary) {
  const Lane lane;
  look_up(lane.stream, 9, 1, lane.out);
  require_even(lane.stream, 5);
  EXPECT_THAT(lines(try_synchronize(lane.stream)),
              testing::UnorderedElementsAre(
                  "index 9 is out of bounds for dimension 0 with size 4 x1", "5 is odd x1"));
  EXPECT_THAT(lines(try_synchronize(lane.stream)), IsEmpty());
}

TEST_F(DeviceChecks, ReplaysOfAGraphAddUpAndItsCaptureIsLeftWhole) {
  const Lane lane;
  ASSERT_EQ(cudaStreamBeginCapture(lane.stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  require_even(lane.stream, 7);
  EXPECT_THAT(
      lines(try_synchronize(lane.stream)),
      ElementsAre("cannot synchronize a stream during a graph capture: end the capture first"));
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(lane.stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
  for (const int replays : {3, 0, 1}) {
    for (int i = 0; i < replays; ++i) ASSERT_EQ(cudaGraphLaunch(replay, lane.stream), cudaSuccess);
    EXPECT_EQ(lines(try_synchronize(lane.stream)),
              std::vector(replays == 0 ? 0 : 1, "7 is odd x" + std::to_string(replays)));
  }
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}

TEST_F(DeviceChecks, StreamOfAnotherDeviceIsReadThereAndTheCurrentOneStays) {
  if (devices_ < 2) GTEST_SKIP() << "this machine has one CUDA device";
  ASSERT_EQ(cudaSetDevice(1), cudaSuccess);
  const Lane lane;
  require_even(lane.stream, 11);
  ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
  EXPECT_THAT(lines(try_synchronize(lane.stream, CUDART_VERSION >= 12080 ? -1 : 1)),
              ElementsAre("11 is odd x1"));
  int current = -1;
  EXPECT_EQ(cudaGetDevice(&current), cudaSuccess);
  EXPECT_EQ(current, 0);
  EXPECT_THAT(lines(try_synchronize()), IsEmpty());
}

TEST_F(DeviceChecks, NoFailureIsLostWhileOtherThreadsLaunchAndRead) {
  constexpr int threads = 3, launches = 20;
  std::atomic<std::uint64_t> counted = 0;
  std::vector<std::thread> running;
  running.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) {
    running.emplace_back([&] {
      const Lane lane;
      for (int i = 0; i < launches; ++i) {
        require_even(lane.stream, 1);
        const FaultReport report = try_synchronize(lane.stream);
        EXPECT_EQ(lines(report).size(), report.faults.size()) << to_string(report);
        for (const Fault& fault : report.faults) counted += fault.count;
      }
    });
  }
  for (std::thread& thread : running) thread.join();
  EXPECT_EQ(counted, threads * launches);
}

using DeviceChecksDeathTest = DeviceChecks;

TEST_F(DeviceChecksDeathTest, LostContextIsReportedAsSuch) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto write_to_null = [] {
    look_up(nullptr, 0, 1, nullptr);
    std::fputs(to_string(try_synchronize()).c_str(), stderr);
    std::_Exit(0);
  };
  EXPECT_EXIT(write_to_null(), testing::ExitedWithCode(0),
              "error: work on CUDA( device 0)? failed with cudaErrorIllegalAddress \\(700\\): .*\n"
              "  context  cannot be used again; restart the process$");
}

}  // namespace
}  // namespace plainfault::device_checks
