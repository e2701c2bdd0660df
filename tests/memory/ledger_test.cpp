#include <gmock/gmock.h>

#include "memory/ledger/replaying.hpp"
#include "sizes.hpp"

namespace plainfault {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

Request bytes(std::string_view label, std::uint64_t size) {
  return Request::buffer(label, size, here);
}

TEST(Ledger, BadFreesAreReportedAndChangeNothing) {
  Ledger ledger;
  std::vector<std::string> heard;
  ledger.on_fault(
      [&](const MemoryFault&, std::string_view message) { heard.emplace_back(message); });
  ledger.allocated(0x10, bytes("a", 100));
  ledger.allocated(0x20, bytes("b", 50));
  EXPECT_EQ(ledger.freed(0x10), FreeResult::freed);
  const MemoryScope scope("teardown");
  EXPECT_EQ(ledger.freed(0x10), FreeResult::double_free);
  EXPECT_EQ(ledger.freed(0x30), FreeResult::unknown_free);
  ledger.allocated(0x20, bytes("c", 7));
  EXPECT_THAT(heard, ElementsAre("0x10 was freed twice\n"
                                 "  was      \"a\" 100 bytes, at model.cpp:7\n"
                                 "  now      in \"teardown\"",
                                 "0x30 was freed, and is not a live allocation\n"
                                 "  now      in \"teardown\"",
                                 "0x20 was allocated again, and its free was never reported\n"
                                 "  was      \"b\" 50 bytes, at model.cpp:7\n"
                                 "  now      in \"teardown\""));
  EXPECT_EQ(ledger.totals().live.bytes, 7U);
}

TEST(Ledger, RepeatedFaultsAreFoldedAndTheLatestIsAlwaysKept) {
  Ledger ledger(device_of(kib));
  for (int repeat = 0; repeat < 3; ++repeat) ledger.failed(bytes("x", mib));
  for (std::uint64_t extra = 1; extra <= 100; ++extra) ledger.failed(bytes("x", mib + extra));
  const auto faults = ledger.snapshot().faults;
  ASSERT_EQ(faults.size(), 64U);
  EXPECT_EQ(faults.front().count, 3U);
  EXPECT_EQ(faults.back().bytes, mib + 100);
}

TEST(Ledger, LabelsThatDifferInTheirNumbersShareASite) {
  Ledger ledger;
  for (int layer = 0; layer < 12; ++layer) {
    ledger.allocated(layer, bytes("blk." + std::to_string(layer) + ".weight", 10 + layer));
  }
  ledger.allocated(12, bytes("conv1", 1));
  const MemorySnapshot now = ledger.snapshot(1);
  ASSERT_EQ(now.sites.size(), 2U);
  EXPECT_EQ(now.sites[0].label, "blk.#.weight");
  EXPECT_EQ(now.sites[1].label, "conv1");
  ASSERT_EQ(now.allocations.size(), 1U);
  EXPECT_EQ(now.allocations[0].label, "blk.11.weight");
}

TEST(Ledger, CopiesTextThatTheCallerThenReuses) {
  Ledger ledger;
  char file[] = "a.py";
  ledger.allocated(1, Request::buffer("x", 2, {file, 1}));
  file[0] = 'b';
  ledger.allocated(2, Request::buffer("x", 1, {file, 1}));
  const auto sites = ledger.snapshot().sites;
  EXPECT_EQ(sites.at(0).file + sites.at(1).file, "a.pyb.py");
}

TEST(Ledger, EndlessNewSitesStayBoundedAndKeepTheTotalsRight) {
  Ledger ledger;
  for (std::uint32_t line = 0; line < 20000; ++line) {
    ledger.allocated(line, Request::buffer("kept", 1, {"a.cpp", line}));
  }
  MemorySnapshot now = ledger.snapshot(0);
  EXPECT_EQ(now.sites.size(), 16385U);
  EXPECT_EQ(now.sites[0].label, "(other sites)");
  EXPECT_EQ(now.sites[0].live.count, 20000U - 16384);

  Ledger churn;
  churn.allocated(0, bytes("peak", mib));
  churn.freed(0);
  for (std::uint32_t line = 0; line < 40000; ++line) {
    churn.allocated(1, Request::buffer("brief", 1, {"a.cpp", line}));
    churn.freed(1);
  }
  churn.allocated(1, bytes("last", 1));
  now = churn.snapshot();
  EXPECT_LE(now.sites.size(), 16384U);
  EXPECT_EQ(now.sites[0].label, "last");
  EXPECT_EQ(now.sites[1].at_peak.bytes, mib);
}

TEST(Ledger, ScopesNestAndALongPathIsCutAndRestored) {
  const MemoryScope outer("decoder");
  {
    const MemoryScope inner(std::string(300, 'x'));
    const MemoryScope innermost("y");
    EXPECT_EQ(MemoryScope::current(), "decoder/" + std::string(247, 'x') + "...");
  }
  EXPECT_EQ(MemoryScope::current(), "decoder");
}

TEST(Ledger, TimelineIsBoundedAndKeepsTheSpike) {
  double now = 0;
  Ledger ledger;
  detail::Replaying{[&] { return now; }}.start(ledger);
  for (int turn = 0; turn < 5000; ++turn, ++now) {
    ledger.allocated(1, bytes("x", turn == 3210 ? gib : 1));
    ledger.freed(1);
  }
  const auto timeline = ledger.snapshot().timeline;
  EXPECT_THAT(timeline.size(), testing::AllOf(testing::Gt(256U), testing::Le(512U)));
  const auto spike =
      std::find_if(timeline.begin(), timeline.end(), [](auto& at) { return at.high_bytes == gib; });
  ASSERT_NE(spike, timeline.end());
  EXPECT_NEAR(spike->seconds, 3210, 16);
}

TEST(Ledger, RenamingChangesTheLabelAndNothingElse) {
  Ledger ledger;
  ledger.segment_allocated(4096, 1024);
  ledger.allocated(4096, Request::buffer({"", DType::float32, {2, 8}}, here));
  EXPECT_TRUE(ledger.first_use(4096));
  const MemoryScope later("later");
  EXPECT_TRUE(ledger.rename(4096, "weights"));
  EXPECT_FALSE(ledger.rename(7, "nothing"));
  EXPECT_FALSE(ledger.first_use(4096));

  const MemorySnapshot now = ledger.snapshot();
  ASSERT_EQ(now.sites.size(), 1U);
  const MemorySnapshot::Site& site = now.sites[0];
  EXPECT_EQ(std::tie(site.label, site.file, site.scope), std::tuple("weights", "model.cpp", ""));
  EXPECT_EQ(site.at_peak.bytes, 64U);
  EXPECT_EQ(now.allocations.at(0).shape, (std::vector<std::int64_t>{2, 8}));
  EXPECT_EQ(now.totals.allocations, 1U);
  EXPECT_TRUE(now.faults.empty());
  ledger.freed(4096);
  EXPECT_EQ(ledger.snapshot().segments.at(0).blocks.count, 0U);
}

TEST(Ledger, AnEmptyBufferIsABadSizeWhereTheApiRefusesOne) {
  Ledger ledger;
  detail::Replaying{{}, true}.start(ledger);
  ledger.allocated(1, bytes("x", 1));
  const Diagnosis diagnosis = ledger.failed(Request::buffer("", 0, {}), {"create", "INVALID", -61});
  EXPECT_EQ(diagnosis.verdict, Verdict::bad_size);
  EXPECT_EQ(diagnosis.message.view(),
            "cannot allocate a buffer: its size is 0 bytes\n  driver   create gave INVALID (-61)");
}

/// Runs steps that each keep what `kept(step)` says, until the budget is reached.
template <class Kept>
Diagnosis run_steps(Kept kept) {
  Ledger ledger;
  ledger.set_budget(100 * mib);
  std::uint64_t next = 0;
  const auto create = [&] { return Attempt::success(++next); };
  Diagnosis diagnosis;
  for (int step = 0; step < 200; ++step, ledger.next_step()) {
    for (int count = kept(step); count > 0; --count) {
      if (!ledger.try_allocate(bytes("kept", mib), create, diagnosis)) return diagnosis;
    }
    ledger.freed(ledger.allocate(bytes("scratch", 0), create));
  }
  return ledger.failed(bytes("x", 90 * mib));
}

TEST(Ledger, SteadyLeakIsGrowingAndLoadingIsNot) {
  EXPECT_THAT(run_steps([](int step) { return step == 0 ? 20 : 2; }).message.c_str(),
              HasSubstr("\"kept\" has grown by 2.0 MiB a step for 40 steps"));
  EXPECT_EQ(run_steps([](int step) { return step % 5 == 0 ? 4 : 0; }).verdict, Verdict::growing);
  EXPECT_EQ(run_steps([](int) { return 200; }).verdict, Verdict::budget);
  EXPECT_EQ(run_steps([](int step) { return step < 80 ? 1 : 0; }).verdict, Verdict::budget);
}

TEST(Ledger, PoolCountsItsSegmentsOnceAndARetryIsNoFault) {
  Ledger ledger(device_of(100));
  ledger.segment_allocated(1000, 40);
  ledger.segment_allocated(2000, 50);
  ledger.allocated(1000, bytes("block", 10));
  ledger.allocated(1025, bytes("block", 5));
  ledger.retrying();
  const MemorySnapshot now = ledger.snapshot();
  EXPECT_EQ(now.totals.held.bytes, 90U);
  EXPECT_EQ(now.totals.live.bytes, 15U);
  EXPECT_EQ(now.segments.at(0).largest_hole, 15U);
  EXPECT_TRUE(now.faults.empty());
  EXPECT_THAT(ledger.failed(bytes("x", 55)).message.c_str(),
              HasSubstr("; releasing the empty ones, 50 bytes, would make room\n"));
  EXPECT_EQ(ledger.segment_freed(1000), FreeResult::freed);
  EXPECT_EQ(ledger.totals().live.count, 0U);
  EXPECT_EQ(ledger.segment_freed(2001), FreeResult::unknown_free);
}

TEST(Ledger, ACallbackThatFreesNothingIsAskedThreeTimes) {
  Ledger ledger(device_of(gib));
  int asked = 0;
  ledger.on_shortage([&](const Request&, std::uint64_t) { return ++asked != 0; });
  const auto refuse = [] { return Attempt::failure({}); };
  EXPECT_THROW(ledger.allocate(bytes("x", 2 * gib), refuse), AllocationError);
  EXPECT_EQ(asked, 0);
  EXPECT_THROW(ledger.allocate(bytes("x", mib), refuse), AllocationError);
  EXPECT_EQ(asked, 3);
  EXPECT_EQ(ledger.snapshot().faults.size(), 2U);
}

TEST(Ledger, ADriverThatThrowsLeavesTheBudgetWhole) {
  Ledger ledger;
  ledger.set_budget(10);
  EXPECT_THROW(ledger.allocate(bytes("x", 10), []() -> Attempt { throw std::logic_error("no"); }),
               std::logic_error);
  EXPECT_EQ(ledger.allocate(bytes("x", 10), [] { return Attempt::success(5); }), 5U);
}

TEST(Ledger, APretendedDeviceDoesNotHideARealShortage) {
  std::uint64_t really_free = 20 * gib;
  Ledger ledger(device_of(24 * gib), {[&] { return really_free; }, {}});
  ledger.pretend(device_of(4 * gib));
  ledger.allocated(1, bytes("w", gib));
  EXPECT_EQ(ledger.failed(bytes("x", 4 * gib)).verdict, Verdict::full);
  really_free = mib;
  EXPECT_EQ(ledger.failed(bytes("x", gib)).verdict, Verdict::held_elsewhere);
  ledger.allocated(2, bytes("w", 2 * gib));
  EXPECT_THAT(ledger.failed(bytes("x", gib)).message.c_str(),
              HasSubstr("only 1.0 MiB is free: 21.0 GiB of the device is held elsewhere\n"));
}

TEST(Ledger, ASizeThatWasNotWorkedOutDoesNotWrapTheTotals) {
  Ledger ledger;
  ledger.allocated(1, Request::buffer({"quantized", DType::unknown, {4, 4}}));
  ledger.allocated(2, bytes("x", 10));
  EXPECT_EQ(ledger.totals().live.bytes, 10U);
  EXPECT_EQ(ledger.totals().peak.bytes, 10U);
}

TEST(Ledger, WhatFitsCountsAHoleInAPool) {
  Ledger ledger(device_of(100));
  ledger.segment_allocated(1000, 90);
  ledger.allocated(1000, bytes("block", 50));
  EXPECT_THAT(ledger.failed(Request::buffer({"x", DType::uint8, {60}})).message.c_str(),
              HasSubstr("  fits     with axis 0 <= 40\n"));
}

/// Stands for a tracer of another process, whose requests bring their own stacks.
struct NumberedFrames : StackTracer {
  std::size_t capture(std::uint64_t*) const noexcept override { return 0; }
  std::vector<Frame> resolve(ListView<std::uint64_t> addresses) const override {
    std::vector<Frame> frames;
    for (const std::uint64_t address : addresses) {
      frames.push_back({"f" + std::to_string(address), "/src/app.c",
                        static_cast<std::uint32_t>(address), "", 0});
    }
    ++resolved;
    return frames;
  }
  mutable int resolved = 0;
};

TEST(Ledger, StacksTellSitesApartAndAreResolvedOnlyForAReport) {
  const NumberedFrames tracer;
  Ledger ledger(device_of(100));
  ledger.trace_stacks(&tracer);
  const std::uint64_t stacks[][2] = {{1, 9}, {2, 9}, {3, 9}};
  Request request = Request::buffer("", 40, {});
  for (int index = 0; index < 2; ++index) {
    request.stack = stacks[index];
    ledger.allocated(index, request);
  }
  EXPECT_EQ(tracer.resolved, 0);
  request.stack = stacks[2];
  EXPECT_THAT(ledger.failed(request).message.c_str(),
              EndsWith("  holders  40 bytes in 1 allocation, from f1 (app.c:1)\n"
                       "           40 bytes in 1 allocation, from f2 (app.c:2)\n"
                       "  stack    f3 (app.c:3)\n"
                       "           f9 (app.c:9)"));
}

}  // namespace
}  // namespace plainfault
