#include <gtest/gtest.h>

#include <vector>

#include "sizes.hpp"

namespace plainfault {
namespace {

TEST(Pmr, ContainersReportToTheLedgerAndFailAsBadAlloc) {
  Ledger ledger;
  ledger.set_budget(mib);
  LedgerResource resource(ledger, "staging", std::pmr::new_delete_resource(), here);
  {
    const std::pmr::vector<char> first(768 * kib, &resource);
    try {
      const MemoryScope scope("upload");
      const std::pmr::vector<char> second(512 * kib, &resource);
      FAIL();
    } catch (const std::bad_alloc& error) {
      EXPECT_STREQ(error.what(),
                   "cannot allocate \"staging\": it needs 512.0 KiB, and the budget of 1.0 MiB has "
                   "256.0 KiB left\n"
                   "  short    by 256.0 KiB, for this request alone\n"
                   "  at       model.cpp:7, in \"upload\"\n"
                   "  in use   768.0 KiB, with a budget of 1.0 MiB\n"
                   "  holders  \"staging\" 768.0 KiB in 1 allocation, at model.cpp:7");
    }
  }
  EXPECT_EQ(ledger.totals().live.count, 0U);
}

TEST(Pmr, UpstreamFailureIsExplained) {
  Ledger ledger;
  LedgerResource resource(ledger, "x", std::pmr::null_memory_resource(), {});
  try {
    static_cast<void>(resource.allocate(8));
    FAIL();
  } catch (const AllocationError& error) {
    EXPECT_STREQ(error.what(),
                 "cannot allocate \"x\": it needs 8 bytes, and the cause is unknown\n"
                 "  because  it is past no known limit, and there is no figure for free memory\n"
                 "  driver   the upstream resource gave std::bad_alloc\n"
                 "  in use   0 bytes");
  }
}

TEST(Pmr, DoubleFreeIsReportedAndNotPassedOn) {
  Ledger ledger;
  LedgerResource resource(ledger, "x");
  void* memory = resource.allocate(8);
  resource.deallocate(memory, 8);
  resource.deallocate(memory, 8);
  EXPECT_EQ(ledger.snapshot().faults.at(0).kind, MemoryFaultKind::double_free);
}

}  // namespace
}  // namespace plainfault
