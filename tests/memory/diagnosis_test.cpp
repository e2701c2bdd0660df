// Each verdict, beside a near miss that must not get it.
#include <gtest/gtest.h>

#include <random>

#include "sizes.hpp"

namespace plainfault {
namespace {

MemoryUse held_by(ListView<Holder> holders, std::optional<std::uint64_t> device_free = {}) {
  MemoryUse use;
  use.holders = holders;
  use.device_free = device_free;
  return use;
}

Request bytes(std::uint64_t size) { return Request::buffer("x", size, {}); }

std::string first_line(const Diagnosis& diagnosis) {
  const std::string_view message = diagnosis.message;
  return std::string(message.substr(0, message.find('\n')));
}

std::string cause(const Request& request) { return first_line(diagnose(request, {})); }

TEST(Verdict, BadSizeNamesEachWayThatASizeGoesWrong) {
  EXPECT_EQ(cause(Request::buffer({"x", DType::float32, {2, -3}})),
            "cannot allocate \"x\" float32(2, -3): axis 1 has the negative size -3");
  EXPECT_EQ(cause(Request::buffer({"x", DType::float32, {1LL << 31, 1LL << 31}})),
            "cannot allocate \"x\" float32(2147483648, 2147483648): its size overflows a signed "
            "64-bit number");
  EXPECT_EQ(cause(Request::buffer({"x", DType::unknown, {4}})),
            "cannot allocate \"x\" (4): it has neither a dtype nor a size in bytes");
  EXPECT_EQ(cause(Request::buffer({"x", DType::float32, {10}}, 10)),
            "cannot allocate \"x\" float32(10): it was requested as 10 bytes, and its shape needs "
            "40 bytes");
  EXPECT_EQ(cause(Request::texture({"x", DType::float32, {0, 4, 2, 2}})),
            "cannot allocate \"x\" float32(0, 4, 2, 2): a texture cannot have a side of 0");
  EXPECT_EQ(
      diagnose(Request::buffer({"x", DType::uint8, {3, 1 << 30}}, 0 - gib, {}), {}).message.view(),
      "cannot allocate \"x\" uint8(3, 1073741824): its size of 18446744072635809792 bytes is "
      "-1,073,741,824 as a signed number\n"
      "  because  its shape needs 3.0 GiB, which overflows a signed 32-bit number");
}

TEST(Verdict, PaddedEmptyQuantizedAndHugeSizesAreNotBad) {
  EXPECT_TRUE(within_limits(Request::buffer({"x", DType::float32, {10}}, 256), {}));
  EXPECT_TRUE(within_limits(Request::buffer({"x", DType::float32, {0, 1LL << 62}}), {}));
  EXPECT_TRUE(within_limits(Request::buffer({"x", DType::unknown, {4096, 4096}}, 9 * mib), {}));
  EXPECT_EQ(diagnose(bytes(INT64_MAX), total_of(gib)).verdict, Verdict::never_fits);
}

TEST(Verdict, WithinLimitsAgreesWithTheDiagnosisAtEveryEdge) {
  constexpr std::int64_t edges[] = {
      -1, 0, 1, 3, 65535, 65536, 1LL << 31, (1LL << 32) - 1, 1LL << 32, 1LL << 62};
  std::mt19937 random(3);
  const auto edge = [&] { return edges[random() % std::size(edges)]; };
  for (int round = 0; round < 5000; ++round) {
    const std::int64_t sizes[] = {edge(), edge(), edge()};
    Request request =
        Request::buffer({"x", static_cast<DType>(random() % 25), {sizes, random() % 4}});
    request.bytes += std::uint64_t{random() % 3} - 1;
    if (round % 4 == 0) request.bytes = static_cast<std::uint64_t>(edge());
    const MemoryLimits limits = {static_cast<std::uint64_t>(edge()), 0,
                                 static_cast<std::uint64_t>(edge())};
    const Diagnosis diagnosis = diagnose(request, limits);
    EXPECT_EQ(within_limits(request, limits), diagnosis.verdict > Verdict::allocation_limit)
        << diagnosis.message.c_str();
  }
}

TEST(Verdict, DimensionLimitIsExactForEachKindAndSide) {
  const MemoryLimits limits = {0, 0, 0, 0, 11, 12, 13, 14, 15, 16, 17};
  for (const Texture& largest :
       {Texture{TextureKind::d1, 11}, Texture{TextureKind::d2, 12, 13},
        Texture{TextureKind::d3, 14, 15, 16}, Texture{TextureKind::array, 12, 13, 17}}) {
    EXPECT_TRUE(within_limits(Request::texture({"x", DType::uint8, {1}}, largest), limits));
    for (const auto side : {&Texture::width, &Texture::height, &Texture::depth}) {
      Texture past = largest;
      ++(past.*side);
      const Diagnosis diagnosis =
          diagnose(Request::texture({"x", DType::uint8, {1}}, past), limits);
      EXPECT_EQ(diagnosis.verdict, Verdict::dimension_limit);
      EXPECT_EQ(diagnosis.limit, largest.*side);
    }
  }
}

TEST(Verdict, NeverFitsStartsOneBytePastTheTotal) {
  EXPECT_EQ(first_line(diagnose(bytes(gib + 1), total_of(gib))),
            "cannot allocate \"x\": it needs 1,073,741,825 bytes, and the device has 1,073,741,824 "
            "bytes in all");
  EXPECT_EQ(diagnose(bytes(gib), total_of(gib), held_by({{"w", 1}})).verdict, Verdict::full);
}

TEST(Verdict, AllocationLimitStartsOneBytePastIt) {
  const MemoryLimits limits = {16 * gib, 0, 4 * gib};
  EXPECT_EQ(diagnose(bytes(4 * gib + 1), limits).verdict, Verdict::allocation_limit);
  EXPECT_EQ(diagnose(bytes(4 * gib), limits).verdict, Verdict::unknown);
}

TEST(Verdict, CountLimitNeedsEveryAllocationTaken) {
  const MemoryLimits limits = {gib, 0, 0, 4096};
  EXPECT_EQ(diagnose(bytes(1), limits, held_by({{"w", mib, 4096}})).verdict, Verdict::count_limit);
  EXPECT_EQ(diagnose(bytes(1), limits, held_by({{"w", mib, 4095}})).verdict, Verdict::unknown);
}

TEST(Verdict, FragmentedNeedsEnoughInAllAndNoHole) {
  const Holder holders[] = {{"w", 600 * mib}};
  MemoryUse use = held_by(holders);
  use.pool.free_bytes = 400 * mib;
  use.pool.largest_hole = 100 * mib;
  const auto verdict = [&](std::uint64_t size) {
    return diagnose(bytes(size), total_of(gib), use).verdict;
  };
  EXPECT_EQ(verdict(100 * mib), Verdict::unknown);
  EXPECT_EQ(verdict(100 * mib + 1), Verdict::fragmented);
  EXPECT_EQ(verdict(424 * mib), Verdict::fragmented);
  EXPECT_EQ(verdict(424 * mib + 1), Verdict::full);
}

TEST(Verdict, GrowingNeedsAShortageAndLastingGrowthThatMatters) {
  const auto diagnosis = [](std::uint64_t size, Growth growth) {
    return diagnose(
        bytes(size), total_of(gib),
        held_by({{"w", 200 * mib}, {"loss", 820 * mib, 205, {"train.py", 9}, "", growth}}));
  };
  EXPECT_EQ(diagnosis(8 * mib, {200, 800 * mib, 200}).message.view(),
            "cannot allocate \"x\": it needs 8.0 MiB, and \"loss\" has grown by 4.0 MiB a step for "
            "200 steps, at train.py:9\n"
            "  short    by 4.0 MiB, for this request alone\n"
            "  in use   1020.0 MiB of 1.0 GiB\n"
            "  holders  \"loss\" 820.0 MiB in 205 allocations, at train.py:9\n"
            "           \"w\" 200.0 MiB in 1 allocation");
  EXPECT_EQ(diagnosis(4 * mib, {200, 800 * mib, 200}).verdict, Verdict::unknown);
  EXPECT_EQ(diagnosis(8 * mib, {2, 800 * mib, 200}).verdict, Verdict::full);
  EXPECT_EQ(diagnosis(8 * mib, {200, 10 * mib, 200}).verdict, Verdict::full);
  EXPECT_EQ(diagnosis(900 * mib, {200, 800 * mib, 200}).verdict, Verdict::full);
}

TEST(Verdict, BudgetIsGivenOnlyWhenTheCapIsReached) {
  const MemoryLimits limits = {gib, 100 * mib};
  EXPECT_EQ(diagnose(bytes(40 * mib + 1), limits, held_by({{"w", 60 * mib}})).verdict,
            Verdict::budget);
  EXPECT_EQ(diagnose(bytes(40 * mib), limits, held_by({{"w", 60 * mib}})).verdict,
            Verdict::unknown);
  EXPECT_EQ(diagnose(bytes(200 * mib), limits).message.view(),
            "cannot allocate \"x\": it needs 200.0 MiB, and the budget of 100.0 MiB has 100.0 MiB "
            "left\n"
            "  short    by 100.0 MiB; freeing memory will not help\n"
            "  in use   0 bytes of 1.0 GiB, with a budget of 100.0 MiB");
}

TEST(Verdict, HeldElsewhereNeedsOthersToHoldMoreThanTheLedger) {
  EXPECT_EQ(diagnose(bytes(2 * gib), total_of(24 * gib), held_by({{"w", gib}}, gib)).message.view(),
            "cannot allocate \"x\": it needs 2.0 GiB, and only 1.0 GiB is free: 22.0 GiB of the "
            "device is held elsewhere\n"
            "  because  another process, or an allocator that this ledger does not see, has that "
            "memory\n"
            "  short    by 1.0 GiB, for this request alone\n"
            "  in use   1.0 GiB of 24.0 GiB\n"
            "  holders  \"w\" 1.0 GiB in 1 allocation");
  EXPECT_EQ(diagnose(bytes(2 * gib), total_of(24 * gib), held_by({{"w", 12 * gib}}, gib)).verdict,
            Verdict::full);
  EXPECT_EQ(diagnose(bytes(gib), total_of(24 * gib), held_by({{"w", gib}}, gib)).verdict,
            Verdict::unknown);
}

TEST(Verdict, FullListsTheLargestHoldersAndSumsTheRest) {
  const Holder holders[] = {{"a", 1 * mib}, {"b", 7 * mib}, {"c", 2 * mib}, {"d", 6 * mib, 3},
                            {"e", 3 * mib}, {"f", 5 * mib}, {"", 4 * mib}};
  EXPECT_EQ(diagnose(bytes(4 * mib), total_of(32 * mib), held_by(holders, 3 * mib)).message.view(),
            "cannot allocate \"x\": it needs 4.0 MiB, and other allocations leave 3.0 MiB of 32.0 "
            "MiB\n"
            "  short    by 1.0 MiB, for this request alone\n"
            "  in use   28.0 MiB of 32.0 MiB; 1.0 MiB more is held elsewhere\n"
            "  holders  \"b\" 7.0 MiB in 1 allocation\n"
            "           \"d\" 6.0 MiB in 3 allocations\n"
            "           \"f\" 5.0 MiB in 1 allocation\n"
            "           4.0 MiB in 1 allocation\n"
            "           \"e\" 3.0 MiB in 1 allocation\n"
            "           and 3.0 MiB in 2 other allocations");
  EXPECT_EQ(diagnose(bytes(4 * mib), total_of(32 * mib), held_by(holders)).verdict,
            Verdict::unknown);
}

TEST(Verdict, TheDriversCodeAloneProvesNothing) {
  EXPECT_EQ(diagnose(bytes(mib), total_of(gib), {}, {"clCreateBuffer", "CL_OUT_OF_RESOURCES", -5})
                .message.view(),
            "cannot allocate \"x\": it needs 1.0 MiB, and the cause is unknown\n"
            "  because  it is past no known limit, and there is no figure for free memory\n"
            "  driver   clCreateBuffer gave CL_OUT_OF_RESOURCES (-5)\n"
            "  in use   0 bytes of 1.0 GiB");
}

TEST(Verdict, WithNoTotalTheHoldersAreBlamedOnlyIfTheyHoldEnough) {
  EXPECT_EQ(diagnose(bytes(3 * mib), {}, held_by({{"w", 2 * mib}}, mib)).verdict, Verdict::full);
  EXPECT_EQ(diagnose(bytes(4 * mib), {}, held_by({{"w", 2 * mib}}, mib)).verdict, Verdict::unknown);
}

}  // namespace
}  // namespace plainfault
