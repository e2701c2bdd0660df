#include <gtest/gtest.h>
#include <plainfault/fault/error.hpp>

namespace plainfault {
namespace {

Fault sample() {
  Fault fault;
  fault.message = "bad";
  fault.file = "k.cl";
  fault.function = "k";
  fault.line = 9;
  fault.count = 3584;
  fault.thread = {1, 2, 3};
  fault.launch = {2, "step", "main.cpp", 31, {"x float32(10)", "y int8()"}};
  return fault;
}

TEST(Wording, FaultsAreParagraphsWithNotesAfterThem) {
  FaultReport report;
  report.faults = {sample(), sample()};
  report.faults[1].function = "operator()";
  report.faults[1].count = 1;
  report.faults[1].launch = {7, "", "", 0, {}};
  report.dropped = 1;
  EXPECT_STREQ(
      AcceleratorError(report).what(),
      "bad\n"
      "  at       k, k.cl:9\n"
      "  failed   3584 times, first in thread (1, 2, 3)\n"
      "  launch   #2 \"step\", main.cpp:31, with x float32(10), y int8()\n"
      "\n"
      "error: bad\n"
      "  at       k.cl:9\n"
      "  failed   once, in thread (1, 2, 3)\n"
      "  launch   #7\n"
      "\n"
      "note: other checks failed once and are not shown, since the channel holds 64 faults");
}

TEST(Wording, AFaultFromNoThreadNamesNone) {
  Fault fault = sample();
  fault.thread_is_known = false;
  fault.launch = {1, "embedding", "", 0, {}};
  EXPECT_EQ(to_string(fault),
            "error: bad\n"
            "  at       k, k.cl:9\n"
            "  failed   3584 times\n"
            "  launch   #1 \"embedding\"");
}

TEST(Wording, UsersTextCannotDriveTheTerminalOrBeTakenAsAFormat) {
  Fault fault = sample();
  fault.message = "{} \x1b[2J";
  fault.file = "a\rb";
  fault.launch = {1, "x\nerror: {}", "", 0, {"\a"}};
  EXPECT_EQ(to_string(fault),
            "error: {} \\x1b[2J\n"
            "  at       k, a\\x0db:9\n"
            "  failed   3584 times, first in thread (1, 2, 3)\n"
            "  launch   #1 \"x\\x0aerror: {}\", with \\x07");
}

}  // namespace
}  // namespace plainfault
