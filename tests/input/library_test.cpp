// Every text that a caller gives is hostile here.
#include <plainfault/plainfault.h>
#include <plainfault/check.hpp>
#include <plainfault/cpu.hpp>
#include <plainfault/memory.hpp>

#include "fault/bare_channel.hpp"
#include "input/hostile_text.hpp"

namespace plainfault::test {
namespace {

constexpr std::int64_t sizes[] = {2, 3};
const SourceLocation place{hostile, 7};

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

TEST(HostileText, IsEscapedInAnAcceleratorError) {
  cpu::Stream stream;
  stream.launch({hostile, {{hostile, DType::int8, sizes}}, place}, 1,
                [](std::size_t, Channel) { throw std::runtime_error(hostile); });
  EXPECT_EQ(marked(thrown_by<AcceleratorError>([&] { stream.synchronize(); })),
            "the kernel threw an exception: <>\n  failed   once, in thread (0, 0, 0)\n"
            "  launch   #1 \"<>\", <>:7, with <> int8(2, 3)");
}

TEST(HostileText, IsEscapedInAFaultThatNobodyCollected) {
  testing::internal::CaptureStderr();
  cpu::Stream().launch({hostile, place}, 1, [](std::size_t, Channel faults) {
    PF_REPORT(faults, "\x1b[2J{}", hostile);
  });
  EXPECT_THAT(marked(testing::internal::GetCapturedStderr()),
              testing::AllOf(testing::HasSubstr("\nerror: \\x1b[2J<>\n"),
                             testing::EndsWith("\n  launch   #1 \"<>\", <>:7\n")));
}

TEST(HostileText, IsEscapedInADriversFailure) {
  FaultReport report;
  report.device_failure = {"lost\x1b[2J\r\nagain", 0, true, {{1, hostile, hostile, 7, {hostile}}}};
  EXPECT_EQ(marked(to_string(report)),
            "error: lost\\x1b[2J\nagain\n  recent   #1 \"<>\", <>:7, with <>");
}

TEST(HostileText, IsEscapedInAnArgumentError) {
  const std::int64_t other[] = {4};
  const TensorView a(hostile, DType::int8, sizes), b(hostile, DType::int8, other);
  EXPECT_EQ(marked(thrown_by<ArgumentError>([&] { return broadcast(hostile, a, b).value(); })),
            "<>: cannot broadcast <> (2, 3) with <> (4): 3 and 4 differ at axis -1");
}

TEST(HostileText, IsEscapedInAnAllocationErrorAndABadFree) {
  Ledger ledger({hostile, hostile, {}});
  ledger.pretend({hostile, hostile, {100}});
  std::string heard;
  ledger.on_fault([&](const MemoryFault&, std::string_view message) { heard = message; });
  const MemoryScope scope(hostile);
  ledger.allocated(1, Request::buffer(hostile, 99, place));
  const Request request = Request::buffer({hostile, DType::int8, sizes}, place);
  const DriverCode code{hostile, hostile, -4};
  EXPECT_EQ(marked(AllocationError(ledger.failed(request, code)).what()),
            "cannot allocate \"<>\" int8(2, 3): it needs 6 bytes, and other allocations leave 1 "
            "byte of 100 bytes\n"
            "  short    by 5 bytes, for this request alone\n"
            "  at       <>:7, in \"<>\"\n"
            "  device   pretending to be \"<>\"\n"
            "  driver   <> gave <> (-4)\n"
            "  in use   99 bytes of 100 bytes\n"
            "  holders  \"<>\" 99 bytes in 1 allocation, at <>:7, in \"<>\"");
  ledger.freed(1);
  ledger.freed(1);
  EXPECT_EQ(marked(heard),
            "0x1 was freed twice\n"
            "  was      \"<>\" 99 bytes, at <>:7, in \"<>\"\n"
            "  now      in \"<>\"");
}

TEST(HostileText, IsEscapedInAPlanThatDoesNotFit) {
  const plainfault_planned_tensor planned{hostile, hostile, sizes, 2, 0,     200, 0,
                                          1,       nullptr, 0,     0, false, {}};
  plainfault_request request{};
  request.label = request.file = request.dtype = hostile;
  request.bytes = 200;
  request.plan = &planned;
  request.plan_size = 1;
  plainfault_memory_limits limits{};
  limits.total_bytes = 100;
  plainfault_diagnosis diagnosis;
  plainfault_diagnose(&request, &limits, nullptr, nullptr, &diagnosis);
  EXPECT_EQ(marked(diagnosis.message),
            "cannot allocate \"<>\": it needs 200 bytes, and the device has 100 bytes in all\n"
            "  short    by 100 bytes; freeing memory will not help\n"
            "  fits     up to 100 bytes\n"
            "  plan     peaks at step 0, with 200 bytes live in 1 of 1 tensor\n"
            "           \"<>\" <>(2, 3) 200 bytes at offset 0, steps 0 to 1\n"
            "  at       <>:0");
}

TEST(HostileText, IsEscapedInTheCInterfacesDiagnosis) {
  plainfault_request request{};
  request.label = request.file = hostile;
  request.bytes = 50;
  const plainfault_holder holder{hostile, 99, 1, hostile, 7, hostile, 0, 0, 0, {}};
  const plainfault_memory_use use{&holder, 1, nullptr, 0, 0, {}};
  const plainfault_driver_code code{hostile, hostile, -4, {}};
  plainfault_diagnosis diagnosis;
  plainfault_diagnose(&request, nullptr, &use, &code, &diagnosis);
  EXPECT_EQ(marked(diagnosis.message),
            "cannot allocate \"<>\": it needs 50 bytes, and the cause is unknown\n"
            "  because  it is past no known limit, and there is no figure for free memory\n"
            "  at       <>:0\n"
            "  driver   <> gave <> (-4)\n"
            "  in use   99 bytes\n"
            "  holders  \"<>\" 99 bytes in 1 allocation, at <>:7, in \"<>\"");

  plainfault_ledger* ledger = plainfault_ledger_create(hostile, nullptr, nullptr, nullptr);
  const std::uint64_t handle = 1;
  plainfault_ledger_allocated(ledger, handle, &request);
  plainfault_ledger_failed_late(ledger, hostile, hostile, &handle, 1, &code, &diagnosis);
  plainfault_ledger_destroy(ledger);
  EXPECT_EQ(marked(diagnosis.message),
            "cannot allocate memory for <> \"<>\": the cause is unknown\n"
            "  because  no buffer is known to be new to the device, and there is no figure for "
            "free memory\n"
            "  driver   <> gave <> (-4)\n"
            "  in use   50 bytes\n"
            "  holders  \"<>\" 50 bytes in 1 allocation, at <>:0");
}

TEST(HostileText, IsEscapedInTheCInterfacesReport) {
  BareChannel bare;
  PF_REPORT(bare.at(1), "{}", hostile);
  const auto name = [](void*, std::uint32_t, plainfault_launch* launch) {
    launch->label = launch->file = launch->tensors = hostile;
  };
  const plainfault_report* report =
      plainfault_channel_decode(bare.words.data(), channel::size, name, nullptr);
  EXPECT_EQ(marked(plainfault_report_fault(report, 0)->message), "<>");
  EXPECT_EQ(first_line(marked(report->text)), "error: <>");
  EXPECT_THAT(marked(report->text), testing::EndsWith("\n  launch   #1 \"<>\", <>:0, with <>"));
  plainfault_report_free(report);
}

}  // namespace
}  // namespace plainfault::test
