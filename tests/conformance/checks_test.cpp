// What each check decides, and how its values are shown.
#include <limits>
#include <random>

#include "conformance/suite.hpp"

namespace plainfault::conformance {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();

TEST_P(Conformance, ExtremeNumbersPrintCorrectly) {
  EXPECT_THAT(
      summaries(run("numbers", {1}, {{INT64_MIN, -1}, {-0.25F, nan, infinity, -infinity, 0.1F}})),
      ElementsAre("-9223372036854775808 18446744073709551615 -1 4294967295 [1 from 0]",
                  "-0.25 NaN inf -inf 0.1 [1 from 0]", "{1} 2 3 4 5 6 7 8 [1 from 0]"));
}

TEST_P(Conformance, EachArityKeepsItsValuesInOrder) {
  EXPECT_THAT(summaries(run("each_arity", {1}, {{1}})), IsEmpty());
  EXPECT_THAT(summaries(run("each_arity", {1}, {{0}})),
              ElementsAre("1 2 [1 from 0]", "1 2 3 [1 from 0]", "1 2 3 4 [1 from 0]",
                          "1 2 3 4 5 [1 from 0]", "1 2 3 4 5 6 [1 from 0]",
                          "1 2 3 4 5 6 7 [1 from 0]", "1 2 3 4 5 6 7 8 [1 from 0]"));
}

TEST_P(Conformance, DoublesKeepTheirPrecision) {
  if (!has(doubles)) GTEST_SKIP() << "this language or device has no double";
  EXPECT_THAT(summaries(run("doubles", {1}, {{0}, {1, 3, -infinity}})),
              ElementsAre("value 0.3333333333333333 is outside the range [1, 2] [1 from 0]",
                          "value -inf is not finite [1 from 0]"));
}

TEST_P(Conformance, BoolsPrintAsWords) {
  if (!has(bools)) GTEST_SKIP() << "this language cannot tell a bool from an integer";
  EXPECT_THAT(summaries(run("bools", {1})), ElementsAre("true false [1 from 0]"));
}

TEST_P(Conformance, StringsPrintAndACutIsMarked) {
  if (!has(strings)) GTEST_SKIP() << "this language cannot pass a string as a value";
  const FaultReport whole = run("strings", {1});
  ASSERT_THAT(summaries(whole), ElementsAre("mode nearest, 3 [1 from 0]"));
  EXPECT_FALSE(whole.faults[0].cut);

  std::string digits, letters;
  for (int i = 0; i < 127; ++i) digits += static_cast<char>('0' + i % 10);
  for (int i = 0; i < 95; ++i) letters += static_cast<char>('a' + i % 10);
  const FaultReport cut = run("long_strings", {1});
  ASSERT_THAT(summaries(cut), ElementsAre(digits + "... " + letters + "... ... [1 from 0]"));
  EXPECT_THAT(to_string(cut),
              testing::EndsWith(
                  "\n  cut      \"...\" marks text or values that did not fit in the channel"));
}

TEST_P(Conformance, ShapesPrintAndACutIsMarked) {
  if (!has(shapes)) GTEST_SKIP() << "this language cannot pass a shape as a value";
  const FaultReport report = run("shapes", {1}, {{10, 1, 1LL << 40, 4, 5, 6, 7, 8, 9, 10}});
  ASSERT_THAT(summaries(report),
              ElementsAre("(10, 1, 1099511627776) (4, -1) () [1 from 0]",
                          "(10, 1, 1099511627776, 4, 5, 6, 7, 8, ... 2 more) [1 from 0]"));
  EXPECT_FALSE(report.faults[0].cut);
  EXPECT_TRUE(report.faults[1].cut);
}

TEST_P(Conformance, IndexIsComparedBeforeAnyNarrowing) {
  EXPECT_THAT(
      summaries(run("index_put", {1}, {{(1LL << 32) + 1}})),
      ElementsAre("index 4294967297 is out of bounds for dimension 0 with size 2 [1 from 0]"));
}

TEST_P(Conformance, IntegerChecksAgreeWithExactArithmeticForEveryPairOfTypes) {
  std::vector<std::int64_t> edges = {INT64_MIN, INT64_MIN + 1, INT64_MAX};
  for (const std::int64_t edge : {0LL, 1LL << 31, 1LL << 32, -(1LL << 31), -(1LL << 32)}) {
    for (const int step : {-2, -1, 0, 1, 2}) edges.push_back(edge + step);
  }
  // As (not negative, bits), which sorts as the exact values do.
  const auto exact = [](auto n) {
    return std::pair(static_cast<double>(n) >= 0, static_cast<std::uint64_t>(n));
  };
  const auto fits = [&](auto index, auto size) {
    return exact(0) <= exact(index) && exact(index) < exact(size) ? 1 : 0;
  };
  Inputs inputs;
  inputs.ints.clear();
  std::vector<float> expected;
  for (const std::int64_t i : edges) {
    for (const std::int64_t n : edges) {
      inputs.ints.insert(inputs.ints.end(), {i, n});
      const auto ui = static_cast<std::uint64_t>(i), un = static_cast<std::uint64_t>(n);
      const int in_range = exact(-1) <= exact(i) && exact(i) <= exact(un) ? 1 : 0;
      expected.push_back(static_cast<float>(
          fits(i, n) + 2 * fits(i, un) + 4 * fits(ui, n) + 8 * fits(ui, un) +
          16 * fits(i, static_cast<std::int32_t>(n)) +
          32 * fits(static_cast<std::int32_t>(i), static_cast<std::uint32_t>(n)) + 64 * in_range));
    }
  }
  EXPECT_EQ(run("index_types", {expected.size()}, inputs).faults.size(), 7U);
  EXPECT_EQ(output(device(), expected.size()), expected);
}

TEST_P(Conformance, FloatRangeAgreesWithIeeeComparisonUnderFastMath) {
  build_ = Build::fast_math;
  const float edges[] = {0.0F,  -0.0F,    1.0F,      -1.0F, 1e-30F, -3e38F,
                         3e38F, infinity, -infinity, nan,   -nan};
  std::mt19937 random(1);
  Inputs inputs;
  inputs.floats.clear();
  std::vector<float> expected;
  while (expected.size() < 2000) {
    const auto pick = [&] { return edges[random() % std::size(edges)]; };
    const float value = pick(), low = pick(), high = pick();
    inputs.floats.insert(inputs.floats.end(), {value, low, high});
    expected.push_back(low <= value && value <= high ? 1.0F : 0.0F);
  }
  EXPECT_EQ(run("float_range", {expected.size()}, inputs).faults.size(), 1U);
  EXPECT_EQ(output(device(), expected.size()), expected);
}

TEST_P(Conformance, NegativeIndicesWrapAndABadOneIsShownAsGiven) {
  EXPECT_THAT(summaries(run("wrap_index", {6}, {{-4, -1, 0, 3, -5, 4}})),
              ElementsAre("index -5 at position 4 is out of bounds for dimension 2 with size 4 "
                          "[2 from 4]"));
  EXPECT_THAT(output(device(), 12), ElementsAre(1, 0, 1, 3, 1, 0, 1, 3, 0, -5, 0, 4));
}

TEST_P(Conformance, SafeIndexReportsABadIndexAndGivesZero) {
  EXPECT_THAT(summaries(run("safe_index", {4}, {{2, 3, -1, 1}, {10, 20, 30}})),
              ElementsAre("index 3 is out of bounds for dimension 0 with size 3 [2 from 1]"));
  EXPECT_THAT(output(device(), 4), ElementsAre(30, 10, 10, 20));
}

TEST_P(Conformance, NoArgumentIsEvaluatedTwice) {
  std::vector<float> evaluations(16, 1.0F);
  EXPECT_EQ(run("side_effects", {1}, {{9}, {infinity, 0}}).faults.size(), 6U);
  EXPECT_EQ(output(device(), 16), evaluations);

  EXPECT_THAT(summaries(run("side_effects", {1}, {{1}, {0, 0}})), IsEmpty());
  evaluations[1] = 0;  // A passing PF_CHECK leaves its values alone.
  EXPECT_EQ(output(device(), 16), evaluations);
}

TEST_P(Conformance, FailingThreadStillReachesTheBarrier) {
  std::vector<std::int64_t> indices(64, 3);
  indices[40] = 64;
  EXPECT_THAT(summaries(run("ahead_of_barrier", {64, 1, 1, 32}, {indices})),
              ElementsAre("index 64 is out of bounds for dimension 0 with size 64 [1 from 40]"));
  std::vector<float> expected(128, 3.0F);
  expected[40] = expected[64 + (40 ^ 31)] = 0;
  EXPECT_EQ(output(device(), 128), expected);
}

TEST_P(Conformance, WithoutReportingChecksStillGuardMemory) {
  build_ = Build::no_reporting;
  EXPECT_THAT(summaries(run("index_put", {1}, {{3}})), IsEmpty());
  EXPECT_THAT(summaries(run("product", {4})), IsEmpty());
  EXPECT_THAT(output(device(), 4), Each(untouched));
  EXPECT_THAT(summaries(run("safe_index", {2}, {{7, 1}, {10, 20, 30}})), IsEmpty());
  EXPECT_THAT(output(device(), 2), ElementsAre(10, 20));
  EXPECT_THAT(summaries(run("sample", {3}, {{0}, {nan, -1, 0.5F}})), IsEmpty());
  EXPECT_THAT(output(device(), 3), ElementsAre(0, 0, 0.5F));
}

}  // namespace
}  // namespace plainfault::conformance
