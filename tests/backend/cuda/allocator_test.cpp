#include "backend/cuda/device.hpp"

namespace plainfault::cuda::test {
namespace {

class CudaAllocator : public OnDevice {};

// The context itself takes some memory, so all of it can never be had.
TEST_F(CudaAllocator, DriversRefusalIsExplainedAndLeavesNothingInTheLastError) {
  Allocator allocator;
  const Request all = Request::buffer("all", allocator.ledger().limits().total_bytes, here);
  for (const bool pooled : {false, true}) {
    const std::string message = thrown<AllocationError>([&] {
      const Allocation buffer = pooled ? allocator.allocate(all, nullptr) : allocator.allocate(all);
    });
    EXPECT_THAT(message, testing::StartsWith("cannot allocate \"all\": it needs "));
    EXPECT_THAT(message, testing::HasSubstr(std::string("\n  driver   cudaMalloc") +
                                            (pooled ? "Async" : "") +
                                            " gave cudaErrorMemoryAllocation (2)\n"));
    EXPECT_EQ(cudaPeekAtLastError(), cudaSuccess);
  }
  EXPECT_NE(allocator.allocate(Request::buffer("x", 1024)).data(), nullptr);
}

TEST_F(CudaAllocator, FullDeviceNamesItsHolderAndRecovers) {
  Allocator allocator;
  std::size_t available = 0, total = 0;
  succeed(cudaMemGetInfo(&available, &total));
  // One of these fits, and two together are past the device.
  const std::size_t bytes = total / 20 * 11;
  if (available < total / 20 * 12) GTEST_SKIP() << "other programs hold much of this device";
  Allocation weights = allocator.allocate(Request::buffer("weights", bytes, here));
  const Request cache = Request::buffer("cache", bytes, here);
  const std::string message = thrown<AllocationError>([&] { (void)allocator.allocate(cache); });
  EXPECT_THAT(message,
              testing::ContainsRegex(
                  "^cannot allocate \"cache\": it needs .*, and other allocations leave "));
  EXPECT_THAT(message, testing::HasSubstr("cudaMalloc gave cudaErrorMemoryAllocation (2)\n"));
  EXPECT_THAT(message, testing::HasSubstr("\n  holders  \"weights\" "));
  weights = {};
  EXPECT_NE(allocator.allocate(cache).data(), nullptr);
}

TEST_F(CudaAllocator, BufferMovesAndIsFreedOnce) {
  Allocator allocator;
  Allocation a = allocator.allocate(Request::buffer("a", 1024));
  Allocation b = allocator.allocate(Request::buffer("b", 2048), nullptr);
  const void* address = b.data();
  a = std::move(b);
  EXPECT_EQ(a.data(), address);
  EXPECT_EQ(allocator.ledger().totals().live.bytes, 2048U);
  a = {};
  EXPECT_EQ(allocator.ledger().totals().live.count, 0U);
  EXPECT_TRUE(allocator.ledger().snapshot().faults.empty());
}

TEST_F(CudaAllocator, TextureAndUnknownDeviceAreRefusedByName) {
  EXPECT_EQ(thrown<DriverError>([] {
              (void)Allocator().allocate(Request::texture({"x", DType::float16, {4}}));
            }),
            "cannot allocate \"x\" as a texture: cuda::Allocator makes only buffers");
  EXPECT_EQ(
      thrown<DriverError>([] { const Allocator allocator(99); }),
      "there is no CUDA device 99: the devices are 0 to " + std::to_string(device_count() - 1));
}

}  // namespace
}  // namespace plainfault::cuda::test
