// A failure's evidence, as fields.
#include <gtest/gtest.h>

#include "memory/diagnosis/fields.hpp"
#include "sizes.hpp"

namespace plainfault {
namespace {

/// Each field that is not empty.
template <class T>
std::string listed(const T& value) {
  std::string out;
  if constexpr (std::is_same_v<T, std::string>) {
    out = value;
  } else if constexpr (std::is_same_v<T, DType>) {
    if (value != DType::unknown) out = dtype_name(value);
  } else if constexpr (std::is_integral_v<T>) {
    if (value != 0) out = std::to_string(value);
  } else if constexpr (memory::is_a<T, std::optional>) {
    if (value) out = listed(*value);
  } else if constexpr (memory::is_a<T, std::vector>) {
    for (const auto& item : value) out += (out.empty() ? "" : ",") + listed(item);
  } else {
    const auto add = [&](const char* name, const auto& member) {
      const std::string each = listed(member);
      if (!each.empty()) out += (out.empty() ? "" : " ") + (name + ('=' + each));
    };
    memory::fields(add, const_cast<T&>(value));
    if (!out.empty()) out = '{' + out + '}';
  }
  return out;
}

class TwoFrames : public StackTracer {
  std::size_t capture(std::uint64_t* addresses) const noexcept override { return addresses[0] = 1; }
  std::vector<Frame> resolve(ListView<std::uint64_t>) const override {
    return {{"f", "a, b.cpp", 3, "net", 16}, {"main", "", 0, "", 0}};
  }
};

TEST(Fields, OfAShortageNameTheRequestTheLimitAndTheHolders) {
  const TwoFrames tracer;
  Ledger ledger(device_of(2000));
  ledger.trace_stacks(&tracer);
  ledger.pretend({"phone", "", total_of(1000)});
  ledger.set_budget(900);
  for (int step = 0; step < 4; ++step, ledger.next_step()) {
    ledger.allocated(step, Request::buffer("cache", 200, here));
  }
  const MemoryScope scope("decoder");
  const Diagnosis diagnosis =
      ledger.failed(Request::buffer({"y", DType::int8, {3, 50}}, {"y.cpp", 9})
                        .result_of("neg", {{"x", DType::int8, {3, 50}}}),
                    {"create", "NO_MEMORY", -4});
  const MemoryEvidence evidence = diagnosis.evidence().value();
  const MemoryEvidence::Item& largest = evidence.holders.at(0);
  EXPECT_EQ(largest.label, "cache");
  EXPECT_EQ(
      listed(evidence),
      "{subject={label=y dtype=int8 shape=3,50 bytes=150 count=1 file=y.cpp line=9 scope=decoder} "
      "stack={function=f file=a, b.cpp line=3 module=net offset=16},{function=main} scope=decoder "
      "limit=900 shortfall=50 fits={name=axis 0 most=2},{name=axis 1 most=33} driver_call=create "
      "driver_name=NO_MEMORY driver_code=-4 operation=neg operands={label=x dtype=int8 shape=3,50 "
      "count=1} pretending=phone total_bytes=1000 budget_bytes=900 held={bytes=800 count=4} "
      "live={bytes=800 count=4} holders={label=cache bytes=800 count=4 file=model.cpp line=7 "
      "caller=f (a, b.cpp:3) growth={steps=3 bytes=600 count=3}} growing={label=cache bytes=800 "
      "count=4 file=model.cpp line=7 caller=f (a, b.cpp:3) growth={steps=3 bytes=600 count=3}}}");
  EXPECT_EQ(listed(ledger.snapshot().faults.at(0).evidence), listed(diagnosis.evidence()));
  EXPECT_EQ(listed(AllocationError(diagnosis).diagnosis().evidence()),
            listed(diagnosis.evidence()));
}

TEST(Fields, OfAPlanAndAPoolNameTheirTensorsAndBlocks) {
  const PlannedTensor plan[] = {{{"q", DType::unknown, {}}, 8, 40, 1, 2}};
  const Holder pins[] = {{"block", 20}};
  MemoryUse use{{}, 100, 1, 5, {80, 40, 7, 93, pins}};
  EXPECT_EQ(
      listed(diagnose(Request::buffer("", 48, {}).for_plan(plan), total_of(110), use).evidence()),
      "{subject={bytes=48 count=1} limit=40 shortfall=8 plan={step=1 bytes=40 tensors=1 extent=48} "
      "plan_tensors=1 planned={label=q bytes=40 count=1 offset=8 first_step=1 last_step=2} "
      "total_bytes=110 device_free=5 elsewhere_bytes=5 held={bytes=100 count=1} pool_free_bytes=80 "
      "pool_empty_bytes=7 largest_hole=40 segment_bytes=93 pins={label=block bytes=20 count=1}}");
}

TEST(Fields, OfATextureGiveItsSides) {
  Ledger ledger;
  ledger.fail_allocation(1);
  Diagnosis failure;
  ledger.try_allocate(
      Request::texture({"t", DType::int8, {2, 4, 3, 5}}, SourceLocation()),
      [] { return Attempt::success(1); }, failure);
  EXPECT_EQ(
      listed(failure.evidence()),
      "{subject={label=t dtype=int8 shape=2,4,3,5 bytes=120 count=1} injected=1 texture=5,3,2}");
}

TEST(Fields, OfALateFailureNameTheWorkAndItsNewBuffers) {
  Ledger ledger(device_of(100));
  ledger.allocated(1, Request::buffer("a", 150, here));
  FirstUses uses(ledger);
  uses.add({"launch", "fft", {"run.cpp", 1}}, {1});
  EXPECT_EQ(listed(uses.failed({"wait", "", {"run.cpp", 2}}, {}).evidence()),
            "{subject={bytes=150 count=1 file=run.cpp line=2} limit=100 shortfall=50 action=wait "
            "new_buffers={label=a bytes=150 count=1 file=model.cpp line=7 action=launch work=fft "
            "work_file=run.cpp work_line=1} total_bytes=100 held={bytes=150 count=1} "
            "live={bytes=150 count=1} holders={label=a bytes=150 count=1 file=model.cpp line=7}}");
}

TEST(Fields, LackOnlyTheStackIfTheTracerRunsOutOfHeap) {
  class Starved : public TwoFrames {
    std::vector<Frame> resolve(ListView<std::uint64_t>) const override { throw std::bad_alloc(); }
  } const tracer;
  Ledger ledger(device_of(100));
  ledger.trace_stacks(&tracer);
  ledger.allocated(1, Request::buffer("a", 60, here));
  const MemoryEvidence evidence = ledger.failed(Request::buffer("b", 50)).evidence().value();
  EXPECT_EQ(listed(evidence.holders), "{label=a bytes=60 count=1 file=model.cpp line=7}");
  EXPECT_TRUE(evidence.stack.empty());
}

TEST(Fields, OfADoubleFreeNameTheAllocation) {
  Ledger ledger;
  ledger.allocated(5, Request::buffer("a", 150, here));
  ledger.freed(5);
  const MemoryScope scope("end");
  ledger.freed(5);
  EXPECT_EQ(listed(ledger.snapshot().faults.at(0).evidence),
            "{subject={label=a bytes=150 count=1 file=model.cpp line=7} scope=end handle=5}");
}

}  // namespace
}  // namespace plainfault
