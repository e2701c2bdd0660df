#include <gmock/gmock.h>

#include <random>
#include <regex>
#include <set>

#include "sizes.hpp"

namespace plainfault {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Evidence, TextureFailureGivesTheFormulaAndWhatFits) {
  MemoryLimits limits = builtin_profile("Apple7")->limits;
  limits.total_bytes = gib;
  Ledger ledger({"phone", "", limits});
  for (int index = 0; index < 96; ++index)
    ledger.allocated(index, Request::buffer("weights", 1920 * kib));
  ledger.allocated(96, Request::buffer("input", 32 * mib));
  const MemoryScope backbone("backbone");
  const MemoryScope block("block4");
  EXPECT_EQ(
      ledger
          .failed(Request::texture({"features", DType::float16, {17, 512, 1, 1}}, {"conv.cpp", 88}))
          .message.view(),
      "cannot allocate \"features\" float16(17, 512, 1, 1): it needs 2176 texture slices, and "
      "the device allows 2048\n"
      "  because  slices = N x ceil(C / 4) = 17 x 128; freeing memory will not help\n"
      "  fits     with N <= 16, or with C <= 480\n"
      "  at       conv.cpp:88, in \"backbone/block4\"\n"
      "  in use   212.0 MiB of 1.0 GiB; largest: \"weights\" 180.0 MiB in 96 allocations");
}

TEST(Evidence, OwnLayoutIsExplainedInItsOwnExtents) {
  EXPECT_EQ(
      diagnose(Request::texture({"x", DType::float16, {9000, 3}}, {TextureKind::d2, 9000, 1}, {}),
               builtin_profile("opencl-1.2")->limits)
          .message.view(),
      "cannot allocate \"x\" float16(9000, 3): it needs a texture 9000 wide, and the device "
      "allows 8192\n"
      "  because  that is 808 too many; freeing memory will not help\n"
      "  fits     with width <= 8192\n"
      "  texture  9000 x 1 texels, 70.3 KiB with padding (52.7 KiB without)");
}

TEST(Evidence, OtherRanksFoldIntoNchw) {
  EXPECT_EQ(nchw_texture({5, 6, 7}).depth, 2U);
  EXPECT_EQ(nchw_texture({2, 3, 5, 6, 7}).depth, 12U);
  EXPECT_EQ(nchw_texture({7}).width, 7U);
  EXPECT_EQ(texture_bytes(nchw_texture({}), DType::float32), 16U);
}

TEST(Evidence, EachSizeThatFitsIsTheLargestThatDoes) {
  std::mt19937 random(1);
  const MemoryLimits limits = {0, 0, 40000, 0, 0, 24, 20, 0, 0, 0, 30};
  const std::regex choice("([NCHW]) <= (\\d+)");
  int checked = 0;
  for (int round = 0; round < 500; ++round) {
    std::int64_t sizes[4];
    for (std::int64_t& size : sizes) size = 1 + static_cast<std::int64_t>(random() % 28);
    const auto request = [&] { return Request::texture({"x", DType::float16, sizes}); };
    const Diagnosis diagnosis = diagnose(request(), limits);
    const std::string message = diagnosis.message.c_str();
    if (const MemoryEvidence evidence = diagnosis.evidence().value(); evidence.fits_together) {
      for (const MemoryEvidence::Fit& fit : evidence.fits) {
        sizes[std::string("NCHW").find(fit.name)] = static_cast<std::int64_t>(fit.most);
      }
    }
    for (std::sregex_iterator match(message.begin(), message.end(), choice), end; match != end;
         ++match) {
      std::int64_t& size = sizes[std::string("NCHW").find(match->str(1))];
      const std::int64_t given = std::exchange(size, std::stoll(match->str(2)));
      EXPECT_TRUE(within_limits(request(), limits)) << message;
      ++size;
      EXPECT_FALSE(within_limits(request(), limits)) << message;
      size = given;
      ++checked;
    }
  }
  EXPECT_GT(checked, 300);
}

TEST(Evidence, AnOuterProductIsNotCalledABroadcast) {
  const Diagnosis diagnosis = diagnose(Request::buffer({"c", DType::float32, {9000, 9000}})
                                           .result_of("matmul", {{"a", DType::float32, {9000, 2}},
                                                                 {"b", DType::float32, {2, 9000}}}),
                                       total_of(mib));
  EXPECT_THAT(diagnosis.message.c_str(),
              HasSubstr("matmul of a float32(9000, 2) and b float32(2, 9000)\n"));
}

TEST(Evidence, PlanNamesTheTensorsAtItsPeak) {
  const std::int64_t scores[] = {32, 2048, 2048};
  const std::int64_t hidden[] = {2048, 4096};
  const PlannedTensor plan[] = {{{"input", DType::float32, hidden}, 0, 32 * mib, 0, 1},
                                {{"kq", DType::float32, scores}, 64 * mib, 512 * mib, 2, 3},
                                {{"kq (view)", DType::float32, scores}, 64 * mib, 512 * mib, 3, 3},
                                {{"q", DType::float32, hidden}, 32 * mib, 32 * mib, 1, 2}};
  EXPECT_EQ(diagnose(Request::buffer("compute", 576 * mib, {}).for_plan(plan), total_of(512 * mib))
                .message.view(),
            "cannot allocate \"compute\": it needs 576.0 MiB, and the device has 512.0 MiB in all\n"
            "  short    by 64.0 MiB; freeing memory will not help\n"
            "  fits     up to 512.0 MiB\n"
            "  plan     peaks at step 2, with 544.0 MiB live in 2 of 4 tensors; its offsets need "
            "32.0 MiB more\n"
            "           \"kq\" float32(32, 2048, 2048) 512.0 MiB at offset 67108864, steps 2 to 3\n"
            "           \"q\" float32(2048, 4096) 32.0 MiB at offset 33554432, steps 1 to 2");
}

TEST(Evidence, PlanPeakAgreesWithCountingEveryByte) {
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    std::vector<PlannedTensor> plan(random() % 12);
    for (PlannedTensor& each : plan)
      each = {{}, random() % 40, random() % 20, random() % 10, random() % 10};
    PlanPeak expected;
    for (std::uint64_t step = 0; step < 10; ++step) {
      std::set<std::uint64_t> live;
      for (const PlannedTensor& each : plan) {
        if (step < each.first_step || step > each.last_step) continue;
        for (std::uint64_t byte = 0; byte < each.bytes; ++byte) live.insert(each.offset + byte);
      }
      if (live.size() > expected.bytes) expected = {step, live.size()};
    }
    const PlanPeak peak = plan_peak(plan).value();
    EXPECT_EQ(peak.bytes, expected.bytes);
    EXPECT_EQ(peak.step, expected.step);
  }
}

TEST(Evidence, UsersTextCannotDriveTheTerminalOrCrowdOutTheCause) {
  const std::string label = "\x1b[2J\n{}" + std::string(10000, 'x');
  const std::string message =
      diagnose(Request::buffer(label, 2 * gib, {"a\rb.cpp", 1}), total_of(gib)).message.c_str();
  EXPECT_THAT(message, HasSubstr("cannot allocate \"\\x1b[2J\\x0a{}xxx"));
  EXPECT_THAT(message, HasSubstr("x...\": it needs 2.0 GiB"));
  EXPECT_THAT(message, Not(HasSubstr("\r")));
}

TEST(Evidence, SizesReadAsPeopleWriteThem) {
  const std::pair<std::uint64_t, std::string_view> cases[] = {
      {0, "0 bytes"},          {1, "1 byte"},        {4096, "4096 bytes"},
      {10240, "10.0 KiB"},     {mib - 1, "1.0 MiB"}, {3 * gib / 2, "1.5 GiB"},
      {UINT64_MAX, "16.0 EiB"}};
  for (const auto& [bytes, text] : cases) EXPECT_EQ(bytes_text(bytes).view(), text);
}

}  // namespace
}  // namespace plainfault
