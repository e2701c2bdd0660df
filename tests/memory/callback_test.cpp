// Callbacks that use the ledger themselves.
#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <thread>

#include "sizes.hpp"

namespace plainfault {
namespace {

Request bytes(std::uint64_t size) { return Request::buffer("x", size, here); }

bool refused(Ledger& ledger) {
  Diagnosis diagnosis;
  return !ledger.try_allocate(
      bytes(mib), [] { return Attempt::failure({}); }, diagnosis);
}

void allocate_and_free(Ledger& ledger) {
  ledger.allocated(99, bytes(8));
  ledger.freed(99);
}

TEST(Callback, FreeingItsOwnScratchMemoryIsNoProgress) {
  Ledger ledger;
  int asked = 0;
  ledger.on_shortage([&](const Request&, std::uint64_t) {
    allocate_and_free(ledger);
    return ++asked < 1000;
  });
  EXPECT_TRUE(refused(ledger));
  EXPECT_EQ(asked, 3);
  EXPECT_FALSE(ledger.make_room(bytes(mib)));
}

TEST(Callback, AnotherThreadsChurnCannotKeepTheRetriesGoing) {
  Ledger ledger;
  int asked = 0;
  ledger.on_shortage([&](const Request&, std::uint64_t) {
    std::thread([&] { allocate_and_free(ledger); }).join();
    return ++asked < 1000;
  });
  EXPECT_TRUE(refused(ledger));
  EXPECT_EQ(asked, 101);
}

TEST(Callback, RetriesGoOnForAsLongAsTheUseFalls) {
  Ledger ledger;
  ledger.set_budget(1000);
  std::uint64_t size = 1000;
  ledger.allocated(1, bytes(size));
  ledger.on_shortage([&](const Request&, std::uint64_t) {
    ledger.freed(1);
    ledger.allocated(1, bytes(--size));
    return true;
  });
  ledger.allocate(bytes(500), [] { return Attempt::success(2); });
  EXPECT_EQ(ledger.totals().retries, 500U);
}

TEST(Callback, IsToldAllThatMustGoWhenTheBudgetIsAlreadyPassed) {
  Ledger ledger;
  ledger.allocated(1, bytes(100 * mib));
  ledger.set_budget(50 * mib);
  std::uint64_t told = 0;
  ledger.on_shortage([&](const Request&, std::uint64_t shortfall) {
    told = shortfall;
    return false;
  });
  EXPECT_TRUE(refused(ledger));
  EXPECT_EQ(told, 51 * mib);
  EXPECT_EQ(ledger.snapshot().faults.at(0).message,
            "cannot allocate \"x\": it needs 1.0 MiB, and the budget of 50.0 MiB has 0 bytes left\n"
            "  short    by 51.0 MiB, for this request alone\n"
            "  at       model.cpp:7\n"
            "  in use   100.0 MiB, with a budget of 50.0 MiB\n"
            "  holders  \"x\" 100.0 MiB in 1 allocation, at model.cpp:7");
}

TEST(Callback, OneThatMovesDataToAnotherLedgerLetsThatOneMakeRoom) {
  Ledger device;
  Ledger host;
  std::string order;
  device.on_shortage([&](const Request&, std::uint64_t) {
    order += "device ";
    return !refused(host);
  });
  host.on_shortage([&](const Request&, std::uint64_t) {
    order += "host";
    return !refused(device);
  });
  EXPECT_TRUE(refused(device));
  EXPECT_EQ(order, "device host");
}

TEST(Callback, OneWhoseOwnAllocationThrewIsAskedAgainLater) {
  Ledger ledger;
  int asked = 0;
  ledger.on_shortage([&](const Request&, std::uint64_t) {
    ++asked;
    return ledger.allocate(bytes(1), [] { return Attempt::failure({}); }) != 0;
  });
  EXPECT_THROW(refused(ledger), AllocationError);
  EXPECT_THROW(refused(ledger), AllocationError);
  EXPECT_EQ(asked, 2);
}

TEST(Callback, AListenersOwnFaultIsKeptAndDoesNotCallItAgain) {
  Ledger ledger;
  int heard = 0;
  ledger.on_fault([&](const MemoryFault&, std::string_view) {
    if (++heard < 10) ledger.failed(bytes(7));
  });
  EXPECT_TRUE(refused(ledger));
  EXPECT_EQ(heard, 1);
  EXPECT_EQ(ledger.snapshot().faults.at(1).bytes, 7U);
}

TEST(Callback, AListenerCanBeRemovedEvenByItself) {
  Ledger ledger;
  std::string heard;
  const std::uint64_t a = ledger.on_fault([&](auto&, auto) { heard += 'a'; });
  std::uint64_t b = 0;
  b = ledger.on_fault([&](auto&, auto) {
    ledger.remove_listener(b);
    heard += 'b';
  });
  ledger.on_fault([&](auto&, auto) { heard += 'c'; });
  ledger.freed(1);
  ledger.freed(1);
  ledger.remove_listener(a);
  ledger.remove_listener(a);
  ledger.freed(1);
  EXPECT_EQ(heard, "abcacc");
}

TEST(Callback, RemovingAListenerWaitsForItsCallOnAnotherThread) {
  Ledger ledger;
  std::promise<void> began;
  std::atomic<bool> ended = false;
  const std::uint64_t id = ledger.on_fault([&](auto&, auto) {
    began.set_value();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    ended = true;
  });
  std::thread failing([&] { ledger.freed(1); });
  began.get_future().wait();
  ledger.remove_listener(id);
  EXPECT_TRUE(ended);
  failing.join();
}

}  // namespace
}  // namespace plainfault
