#include <gmock/gmock.h>

#include <atomic>
#include <thread>
#include <vector>

#include "allocator_conformance/enrol.hpp"

namespace conformance {
namespace {

using namespace plainfault;
using testing::StartsWith;

// Sizes are whole mebibytes, so that no driver's alignment changes them.
constexpr std::uint64_t mib = 1 << 20;
constexpr SourceLocation here = {"model.cpp", 7};

class AllocatorConformance : public testing::Test {
 protected:
  void SetUp() override {
    std::string reason;
    allocator_ = make_allocator(reason);
    if (!allocator_) GTEST_SKIP() << reason;
  }

  Ledger& ledger() { return allocator_->ledger(); }

  /// Gives the device a total that does not depend on the machine.
  void pretend_small(MemoryLimits limits = {}) {
    limits.total_bytes = 64 * mib;
    ledger().pretend({"small", "", limits});
  }

  std::shared_ptr<void> buffer(const char* label, std::uint64_t bytes) {
    return allocator_->allocate(Request::buffer(label, bytes, here));
  }

  Diagnosis failure(const Request& request) {
    try {
      allocator_->allocate(request);
    } catch (const AllocationError& error) {
      return error.diagnosis();
    }
    ADD_FAILURE() << "the allocation succeeded";
    return {};
  }

  std::unique_ptr<AllocatorUnderTest> allocator_;
};

TEST_F(AllocatorConformance, LedgerKnowsEachTensorUntilItIsFreed) {
  {
    const MemoryScope scope("decoder");
    const auto x = allocator_->allocate(Request::buffer({"x", DType::float32, {512, 512}}, here));
    const MemorySnapshot now = ledger().snapshot();
    ASSERT_EQ(now.allocations.size(), 1U);
    EXPECT_EQ(now.allocations[0].label, "x");
    EXPECT_EQ(now.allocations[0].bytes, mib);
    EXPECT_EQ(now.allocations[0].shape, (std::vector<std::int64_t>{512, 512}));
    EXPECT_EQ(now.sites[0].file, "model.cpp");
    EXPECT_EQ(now.sites[0].scope, "decoder");
  }
  EXPECT_EQ(ledger().totals().live.count, 0U);
  EXPECT_EQ(ledger().totals().peak.bytes, mib);
  EXPECT_TRUE(ledger().snapshot().faults.empty());
}

TEST_F(AllocatorConformance, EmptyTensorsAreAllowed) {
  {
    const auto a = allocator_->allocate(Request::buffer({"a", DType::float32, {0, 3}}));
    const auto b = allocator_->allocate(Request::buffer({"b", DType::float32, {0, 3}}));
  }
  EXPECT_EQ(ledger().totals().live.count, 0U);
  EXPECT_TRUE(ledger().snapshot().faults.empty());
}

TEST_F(AllocatorConformance, NegativeSizeNeverReachesTheDriver) {
  EXPECT_EQ(failure(Request::buffer("x", 18446744040423555073U, here)).message.view(),
            "cannot allocate \"x\": its size of 18446744040423555073 bytes is -33,285,996,543 as a "
            "signed number\n"
            "  at       model.cpp:7");
}

TEST_F(AllocatorConformance, RequestPastTheRealTotalNeverFits) {
  const Diagnosis diagnosis =
      failure(Request::buffer({"scores", DType::float16, {2, 48, 247726, 247726}}));
  EXPECT_EQ(diagnosis.verdict, Verdict::never_fits);
  EXPECT_THAT(diagnosis.message.c_str(),
              StartsWith("cannot allocate \"scores\" float16(2, 48, 247726, 247726): it needs 10.7 "
                         "TiB, and the device has "));
  EXPECT_EQ(diagnosis.limit, ledger().limits().total_bytes);
}

TEST_F(AllocatorConformance, OneBytePastTheRealSingleLimitIsRefused) {
  const MemoryLimits limits = ledger().limits();
  if (limits.max_allocation_bytes == 0 || limits.max_allocation_bytes >= limits.total_bytes) {
    GTEST_SKIP() << "one allocation may take all of this device";
  }
  const Diagnosis diagnosis = failure(Request::buffer("x", limits.max_allocation_bytes + 1));
  EXPECT_EQ(diagnosis.verdict, Verdict::allocation_limit);
  EXPECT_EQ(diagnosis.shortfall, 1U);
}

TEST_F(AllocatorConformance, BudgetNamesTheHoldersAndRecovers) {
  pretend_small();
  ledger().set_budget(8 * mib);
  auto weights = buffer("weights", 6 * mib);
  const auto cache = buffer("cache", mib);
  EXPECT_EQ(failure(Request::buffer({"x", DType::float32, {8, 65536}}, here)).message.view(),
            "cannot allocate \"x\" float32(8, 65536): it needs 2.0 MiB, and the budget of 8.0 MiB "
            "has 1.0 MiB left\n"
            "  short    by 1.0 MiB, for this request alone\n"
            "  fits     with axis 0 <= 4, or with axis 1 <= 32768\n"
            "  at       model.cpp:7\n"
            "  device   pretending to be \"small\"\n"
            "  in use   7.0 MiB of 64.0 MiB, with a budget of 8.0 MiB\n"
            "  holders  \"weights\" 6.0 MiB in 1 allocation, at model.cpp:7\n"
            "           \"cache\" 1.0 MiB in 1 allocation, at model.cpp:7");
  weights.reset();
  EXPECT_NO_THROW(buffer("x", 7 * mib));
}

TEST_F(AllocatorConformance, PretendedTotalIsEnforced) {
  pretend_small();
  const auto weights = buffer("weights", 60 * mib);
  EXPECT_EQ(failure(Request::buffer("x", 5 * mib)).verdict, Verdict::full);
  EXPECT_NO_THROW(buffer("x", 4 * mib));
  ledger().pretend({});
  EXPECT_NO_THROW(buffer("x", 5 * mib));
}

TEST_F(AllocatorConformance, CountLimitIsEnforced) {
  MemoryLimits limits;
  limits.max_allocations = 2;
  pretend_small(limits);
  const auto a = buffer("a", mib);
  const auto b = buffer("b", mib);
  EXPECT_EQ(failure(Request::buffer("c", mib)).verdict, Verdict::count_limit);
}

TEST_F(AllocatorConformance, OnlyTheNthAllocationFails) {
  ledger().on_shortage([](const Request&, std::uint64_t) { return true; });
  ledger().fail_allocation(2);
  EXPECT_NO_THROW(buffer("a", mib));
  EXPECT_THAT(failure(Request::buffer("b", mib)).message.c_str(),
              StartsWith("cannot allocate \"b\": allocation number 2 was set to fail\n"));
  EXPECT_NO_THROW(buffer("c", mib));
}

TEST_F(AllocatorConformance, OwnerMayFreeItsCacheAndRetry) {
  ledger().set_budget(8 * mib);
  std::vector<std::shared_ptr<void>> cache;
  cache.reserve(8);
  for (int index = 0; index < 8; ++index) cache.push_back(buffer("cache", mib));
  std::vector<std::uint64_t> shortfalls;
  ledger().on_shortage([&](const Request&, std::uint64_t shortfall) {
    shortfalls.push_back(shortfall / mib);
    cache.pop_back();
    return true;
  });
  EXPECT_NO_THROW(buffer("x", 5 * mib));
  EXPECT_THAT(shortfalls, testing::ElementsAre(5, 4, 3, 2, 1));
  EXPECT_EQ(ledger().totals().retries, 5U);
  EXPECT_TRUE(ledger().snapshot().faults.empty());
}

TEST_F(AllocatorConformance, ThreadsCannotPassTheBudgetTogether) {
  ledger().set_budget(5 * mib);
  std::atomic<int> refused{0};
  std::vector<std::shared_ptr<void>> kept(16);
  std::vector<std::thread> threads;
  threads.reserve(kept.size());
  for (auto& slot : kept) {
    threads.emplace_back([&] {
      try {
        slot = buffer("x", mib);
      } catch (const AllocationError& error) {
        refused += error.verdict() == Verdict::budget ? 1 : 0;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(refused, 11);
  EXPECT_EQ(ledger().totals().peak.bytes, 5 * mib);
}

TEST_F(AllocatorConformance, TextureCountsItsPaddedSize) {
  if (!allocator_->has_textures()) GTEST_SKIP() << "this allocator makes no textures";
  const auto x = allocator_->allocate(Request::texture({"x", DType::float16, {2, 5, 256, 256}}));
  EXPECT_GE(ledger().totals().live.bytes, 2 * mib);
}

TEST_F(AllocatorConformance, TextureOfEachKindIsMade) {
  if (!allocator_->has_textures()) GTEST_SKIP() << "this allocator makes no textures";
  for (const Texture& layout :
       {Texture{TextureKind::d1, 512}, Texture{TextureKind::d2, 32, 16},
        Texture{TextureKind::d3, 8, 8, 8}, Texture{TextureKind::array, 8, 8, 8}}) {
    const auto x = allocator_->allocate(Request::texture({"x", DType::float32, {2048}}, layout));
    EXPECT_GE(ledger().totals().live.bytes, 8192U);
  }
}

TEST_F(AllocatorConformance, TexturePastAPhonesSlicesSaysWhatWouldFit) {
  if (!allocator_->has_textures()) GTEST_SKIP() << "this allocator makes no textures";
  MemoryLimits limits;
  limits.max_slices = 256;
  pretend_small(limits);
  EXPECT_EQ(
      failure(Request::texture({"features", DType::float16, {3, 510, 1, 1}}, here)).message.view(),
      "cannot allocate \"features\" float16(3, 510, 1, 1): it needs 384 texture slices, and "
      "the device allows 256\n"
      "  because  slices = N x ceil(C / 4) = 3 x 128; freeing memory will not help\n"
      "  fits     with N <= 2, or with C <= 340\n"
      "  texture  1 x 1 texels in 384 slices, 3072 bytes with padding (3060 bytes without)\n"
      "  at       model.cpp:7\n"
      "  device   pretending to be \"small\"");
  EXPECT_NO_THROW(allocator_->allocate(Request::texture({"x", DType::float16, {3, 340, 1, 1}})));
}

TEST_F(AllocatorConformance, RealWidthLimitIsExact) {
  if (!allocator_->has_textures()) GTEST_SKIP() << "this allocator makes no textures";
  const auto width = static_cast<std::int64_t>(ledger().limits().max_2d_width);
  EXPECT_NO_THROW(allocator_->allocate(Request::texture({"x", DType::float16, {1, 4, 1, width}})));
  const Diagnosis diagnosis =
      failure(Request::texture({"x", DType::float16, {1, 4, 1, width + 1}}));
  EXPECT_EQ(diagnosis.verdict, Verdict::dimension_limit);
  EXPECT_EQ(diagnosis.shortfall, 1U);
}

}  // namespace
}  // namespace conformance
