// Each test restates a public bug report, which it names.
#include <gtest/gtest.h>

#include "sizes.hpp"

namespace plainfault {
namespace {

// intel/webml-polyfill#940
TEST(RealAllocation, ChannelsPastTheSliceLimit) {
  const Diagnosis diagnosis =
      diagnose(Request::texture({"", DType::float16, {1, 16000, 1, 1}}, here),
               builtin_profile("apple7")->limits);
  EXPECT_EQ(diagnosis.verdict, Verdict::dimension_limit);
  EXPECT_EQ(diagnosis.message.view(),
            "cannot allocate float16(1, 16000, 1, 1): it needs 4000 texture slices, and the device "
            "allows 2048\n"
            "  because  slices = N x ceil(C / 4) = 1 x 4000; freeing memory will not help\n"
            "  fits     with C <= 8192\n"
            "  at       model.cpp:7");
}

// pytorch/pytorch#2225
TEST(RealAllocation, AccidentalBroadcast) {
  const Diagnosis diagnosis = diagnose(
      Request::buffer({"", DType::float32, {500000, 500000, 1}}, here)
          .result_of("add",
                     {{"a", DType::float32, {500000, 1, 1}}, {"b", DType::float32, {500000, 1}}}),
      total_of(16 * gib));
  EXPECT_EQ(diagnosis.verdict, Verdict::never_fits);
  EXPECT_EQ(diagnosis.message.view(),
            "cannot allocate float32(500000, 500000, 1): it needs 931.3 GiB, and the device has "
            "16.0 GiB in all\n"
            "  short    by 915.3 GiB; freeing memory will not help\n"
            "  fits     with axis 0 <= 8589, or with axis 1 <= 8589\n"
            "  from     add of a float32(500000, 1, 1) and b float32(500000, 1), which broadcast "
            "to this shape\n"
            "  at       model.cpp:7");
}

// huggingface/diffusers#9972
TEST(RealAllocation, AttentionMatrixOfTerabytes) {
  const Diagnosis diagnosis =
      diagnose(Request::buffer({"scores", DType::float16, {2, 48, 247726, 247726}}, here),
               total_of(80 * gib));
  EXPECT_EQ(diagnosis.verdict, Verdict::never_fits);
  EXPECT_EQ(diagnosis.message.view(),
            "cannot allocate \"scores\" float16(2, 48, 247726, 247726): it needs 10.7 TiB, and the "
            "device has 80.0 GiB in all\n"
            "  short    by 10.6 TiB; freeing memory will not help\n"
            "  fits     with axis 2 <= 1805, or with axis 3 <= 1805\n"
            "  at       model.cpp:7");
}

// ROCm/AMDMIGraphX#3310
TEST(RealAllocation, NegativeSize) {
  const Diagnosis diagnosis =
      diagnose(Request::buffer("", 18446744040423555073U, {}), total_of(16 * gib));
  EXPECT_EQ(diagnosis.verdict, Verdict::bad_size);
  EXPECT_EQ(diagnosis.message.view(),
            "cannot allocate a buffer: its size of 18446744040423555073 bytes is -33,285,996,543 "
            "as a signed number");
}

// tenstorrent/tt-metal#12096
TEST(RealAllocation, SizeWrappedAt32Bits) {
  const Diagnosis diagnosis =
      diagnose(Request::buffer({"", DType::bfloat16, {1, 1, 32768, 65536}}, 0, {}), {});
  EXPECT_EQ(diagnosis.verdict, Verdict::bad_size);
  EXPECT_EQ(diagnosis.message.view(),
            "cannot allocate bfloat16(1, 1, 32768, 65536): it was requested as 0 bytes, and its "
            "shape needs 4.0 GiB\n"
            "  because  4,294,967,296 bytes wrapped at 32 bits is 0");
}

// intel/compute-runtime#627
TEST(RealAllocation, PastTheSingleAllocationLimit) {
  MemoryLimits limits = total_of(16 * gib);
  limits.max_allocation_bytes = 4 * gib;
  const Diagnosis diagnosis = diagnose(Request::buffer("weights", 6 * gib, here), limits, {},
                                       {"clCreateBuffer", "CL_INVALID_BUFFER_SIZE", -61});
  EXPECT_EQ(diagnosis.verdict, Verdict::allocation_limit);
  EXPECT_EQ(diagnosis.message.view(),
            "cannot allocate \"weights\": it needs 6.0 GiB, and the device allows 4.0 GiB in one "
            "allocation\n"
            "  short    by 2.0 GiB; freeing memory will not help\n"
            "  fits     up to 4.0 GiB\n"
            "  at       model.cpp:7\n"
            "  driver   clCreateBuffer gave CL_INVALID_BUFFER_SIZE (-61)");
}

// pytorch/pytorch#35901
TEST(RealAllocation, SmallBlocksPinALargeSegment) {
  constexpr std::uint64_t segment = 11100 * mib;
  Ledger ledger(device_of(segment + gib), {[] { return gib; }, {}});
  ledger.segment_allocated(gib, segment);
  for (std::uint64_t block = 0; block < 119; ++block) {
    ledger.allocated(gib + block * 4 * mib,
                     Request::buffer("adam state", 4 * mib, {"optim.cpp", 40}));
  }
  const Diagnosis diagnosis = ledger.failed(Request::buffer("logits", segment, here));
  EXPECT_EQ(diagnosis.verdict, Verdict::fragmented);
  EXPECT_EQ(diagnosis.message.view(),
            "cannot allocate \"logits\": it needs 10.8 GiB in one piece; 11.4 GiB is free, but the "
            "largest hole is 10.4 GiB\n"
            "  because  10.4 GiB of that is inside a pool's segments\n"
            "  at       model.cpp:7\n"
            "  pinned   a segment of 10.8 GiB is kept by\n"
            "           \"adam state\" 476.0 MiB in 119 allocations, at optim.cpp:40\n"
            "  in use   10.8 GiB of 11.8 GiB\n"
            "  holders  \"adam state\" 476.0 MiB in 119 allocations, at optim.cpp:40");
}

// ml-explore/mlx-lm#1332
TEST(RealAllocation, TinyBuffersLeakEachStep) {
  DeviceProfile device = device_of(64 * gib);
  device.limits.max_allocations = 499000;
  Ledger ledger(device);
  std::uint64_t next = 0;
  const auto create = [&] { return Attempt::success(++next); };
  ledger.allocate(Request::buffer("weights", 30 * gib, {"load.cpp", 12}), create);
  Diagnosis diagnosis;
  for (int made = 1; ledger.try_allocate(Request::buffer("cache", 4, here), create, diagnosis);
       ++made) {
    if (made % 44 == 0) ledger.next_step();
  }
  EXPECT_EQ(diagnosis.verdict, Verdict::count_limit);
  EXPECT_EQ(diagnosis.message.view(),
            "cannot allocate \"cache\": it would be allocation 499,001, and the device allows "
            "499,000 at a time\n"
            "  because  \"cache\" has grown by 44 allocations a step for 11,339 steps, at "
            "model.cpp:7\n"
            "  at       model.cpp:7\n"
            "  in use   30.0 GiB of 64.0 GiB\n"
            "  holders  \"cache\" 1.9 MiB in 498,999 allocations, at model.cpp:7\n"
            "           \"weights\" 30.0 GiB in 1 allocation, at load.cpp:12");
}

// arrayfire/arrayfire#2650
TEST(RealAllocation, FirstLaunchFailsForMemory) {
  Ledger ledger(device_of(4 * gib));
  FirstUses uses(ledger);
  ledger.allocated(1, Request::buffer("weights", 2 * gib, {"load.cpp", 12}));
  uses.add({"copy"}, {1});
  uses.completed();
  ledger.allocated(2, Request::buffer({"a", DType::float32, {16384, 16384}}, {"fft.cpp", 20}));
  ledger.allocated(3, Request::buffer({"b", DType::complex64, {16384, 16384}}, {"fft.cpp", 21}));
  const Work launch = {"launch", "fft2", {"fft.cpp", 30}};
  uses.add(launch, {1, 2, 3});
  const Diagnosis diagnosis =
      uses.refused(launch, {"clEnqueueNDRangeKernel", "CL_MEM_OBJECT_ALLOCATION_FAILURE", -4});
  EXPECT_EQ(diagnosis.verdict, Verdict::full);
  EXPECT_EQ(diagnosis.message.view(),
            "cannot allocate memory for launch \"fft2\": it needs 3.0 GiB, and other allocations "
            "leave 2.0 GiB of 4.0 GiB\n"
            "  short    by 1.0 GiB, for this request alone\n"
            "  because  the driver takes memory for a buffer at its first use\n"
            "  new      \"b\" complex64(16384, 16384) 2.0 GiB, at fft.cpp:21\n"
            "           \"a\" float32(16384, 16384) 1.0 GiB, at fft.cpp:20\n"
            "  at       fft.cpp:30\n"
            "  driver   clEnqueueNDRangeKernel gave CL_MEM_OBJECT_ALLOCATION_FAILURE (-4)\n"
            "  in use   5.0 GiB of 4.0 GiB, counting the new\n"
            "  holders  \"weights\" 2.0 GiB in 1 allocation, at load.cpp:12\n"
            "           \"b\" 2.0 GiB in 1 allocation, at fft.cpp:21\n"
            "           \"a\" 1.0 GiB in 1 allocation, at fft.cpp:20");
}

}  // namespace
}  // namespace plainfault
