// A stream among the user's own command buffers and submits, on a device with no feature enabled.
#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "backend/vulkan/objects.hpp"
#include "backend/vulkan/validated.hpp"

namespace plainfault::vulkan::test {
namespace {

using testing::ElementsAre;

class VulkanStream : public testing::Test {
 protected:
  // `input_` is the tag, then an index for each of 4 x 2 threads.
  void dispatch(VkCommandBuffer commands, const Kernel& kernel, const Stream& stream) {
    barrier(commands, result_.whole());
    recorder_.dispatch(commands, kernel,
                       {{input_.whole(), result_.whole()}, {{}, {}, {}, {}, {}, stream.channel()}},
                       {}, {1, 1, 1});
  }

  Tag record(const LaunchInfo& info, const Kernel& kernel) {
    commands_ = recorder_.begin();
    Tag tag = stream_.tag(info, commands_);
    input_.data()[0] = static_cast<int>(tag.value());
    dispatch(commands_, kernel, stream_);
    end(commands_);
    return tag;
  }

  void submit() {
    auto info = blank<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    info.commandBufferCount = 1;
    info.pCommandBuffers = &commands_;
    const std::lock_guard lock(*queue_.mutex);
    require(vkQueueSubmit(queue_.queue, 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
  }

  int& index(int x, int y) { return input_.data()[1 + 4 * y + x]; }

  Validated context_;
  const Queue& queue_ = context_.queue();
  Buffer<int> input_{queue_, {0, 0, 1, 2, 3, 3, 2, 1, 0}};
  Buffer<int> result_{queue_, std::vector<int>(8)};
  Kernel gather_{queue_.device, read_shader(SHADERS, "own_gather.spv")};
  Recorder recorder_{queue_};
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  Stream stream_{queue_};
};

TEST_F(VulkanStream, FaultHasItsValuesFunctionFileAndLine) {
  const Tag tag = record({"lookup", {{"x", DType::int32, {4}}}, {"main.cpp", 31}}, gather_);
  index(3, 0) = -7;
  index(0, 1) = 4;
  submit();
  EXPECT_EQ(to_string(stream_.try_synchronize()),
            "error: index -7 is out of bounds for dimension 0 with size 4\n"
            "  at       look_up, gather.comp:14\n"
            "  failed   2 times, first in thread (3, 0, 0)\n"
            "  launch   #1 \"lookup\", main.cpp:31, with x int32(4)");
  EXPECT_THAT(result_.read(), ElementsAre(0, 10, 20, 0, 0, 20, 10, 0));
}

TEST_F(VulkanStream, CommandBufferRecordedOnceKeepsItsNameOverManySubmissions) {
  const Tag tag = record("replayed", gather_);
  for (int round = 0; round < 6; ++round) {
    // Enough other launches to use every tag that the stream has forgotten.
    VkCommandBuffer other = recorder_.begin();
    for (int i = 0; i < 2000; ++i) static_cast<void>(stream_.tag("other", other));
    index(1, 1) = round % 2 == 0 ? 1 : 10 + round;
    for (int i = 0; i < 3; ++i) submit();
    const FaultReport report = stream_.try_synchronize();
    ASSERT_EQ(report.faults.size(), round % 2) << to_string(report);
    for (const Fault& fault : report.faults) {
      EXPECT_EQ(fault.message, "index " + std::to_string(10 + round) +
                                   " is out of bounds for dimension 0 with size 4");
      EXPECT_EQ(fault.launch.label, "replayed");
      EXPECT_EQ(fault.count, 3U);
    }
  }
}

TEST_F(VulkanStream, NoFailureIsLostWhileAnotherThreadSubmits) {
  constexpr std::uint64_t submissions = 400;
  const Tag tag = record("racing", gather_);
  index(0, 0) = 9;
  std::atomic<std::uint64_t> left{submissions};
  std::thread submitter([&] {
    for (; left != 0; --left) {
      submit();
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  });
  std::uint64_t failures = 0;
  for (bool last = false; !last;) {
    last = left == 0;
    for (const Fault& fault : stream_.try_synchronize().faults) failures += fault.count;
  }
  submitter.join();
  EXPECT_EQ(failures, submissions);
}

TEST_F(VulkanStream, ShaderThatSkippedThePassSaysSoThoughItsChecksHold) {
  const Kernel unprocessed(queue_.device, read_shader(SHADERS, "own_gather.raw"));
  // The layer objects too, since the shader still has its debugPrintfEXT.
  EXPECT_EQ(context_.take_complaints().empty(), !Validated::has_layer());
  const Tag tag = record({"lookup", {"main.cpp", 31}}, unprocessed);
  submit();
  EXPECT_EQ(to_string(stream_.try_synchronize()),
            "error: this shader has checks, but skipped the pass: run plainfault spirv on it\n"
            "  failed   8 times, first in thread (0, 0, 0)\n"
            "  launch   #1 \"lookup\", main.cpp:31");
}

// Without this, a silent layer would prove nothing.
TEST_F(VulkanStream, ValidationLayerSeesAHazardOnTheChannel) {
  if (!Validated::has_layer()) GTEST_SKIP() << "PLAINFAULT_NO_VALIDATION is set";
  VkCommandBuffer commands = recorder_.begin();
  dispatch(commands, gather_, stream_);
  vkCmdFillBuffer(commands, stream_.channel().buffer, 0, 4, 0);
  EXPECT_THAT(context_.take_complaints(), ElementsAre(testing::StartsWith("SYNC-HAZARD-WRITE")));
}

TEST_F(VulkanStream, BareChannelInTheUsersOwnBufferNeedsNoStream) {
  const Buffer<char> own(queue_, std::vector<char>(channel::size));
  channel::init(own.data(), channel::size, channel::Order::any_order);
  input_.data()[0] = 1234;
  index(2, 1) = 4;
  commands_ = recorder_.begin();
  recorder_.dispatch(commands_, gather_,
                     {{input_.whole(), result_.whole()}, {{}, {}, {}, {}, {}, own.whole()}}, {},
                     {1, 1, 1});
  end(commands_);
  submit();
  vkQueueWaitIdle(queue_.queue);
  EXPECT_EQ(to_string(channel::decode(own.data(), channel::size)),
            "error: index 4 is out of bounds for dimension 0 with size 4\n"
            "  at       look_up, gather.comp:14\n"
            "  failed   once, in thread (2, 1, 0)\n"
            "  launch   #1234");
}

TEST_F(VulkanStream, TagMayOutliveItsStream) {
  Tag tag = record("first", gather_);
  stream_ = Stream(queue_);
  const Tag second = record("second", gather_);
  tag = {};
  index(0, 0) = 4;
  submit();
  EXPECT_EQ(stream_.try_synchronize().faults.at(0).launch.label, "second");
}

TEST(VulkanStreamArguments, NullQueueIsRefused) {
  EXPECT_THAT([] { Stream stream({}); },
              testing::ThrowsMessage<DriverError>(testing::StrEq(
                  "a Vulkan stream needs a physical device, a device and a queue; one is null")));
}

}  // namespace
}  // namespace plainfault::vulkan::test
