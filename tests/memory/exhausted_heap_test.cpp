// Takes every byte that malloc will give, and then fails an allocation.
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "sizes.hpp"

namespace pf = plainfault;

void* volatile last_block;

int main() {
  pf::Ledger ledger(pf::device_of(pf::gib));
  pf::LedgerResource resource(ledger, "staging", std::pmr::new_delete_resource(), pf::here);
  ledger.allocated(1, pf::Request::buffer("weights", 1000 * pf::mib, pf::here));
  pf::Ledger pool(pf::device_of(100));
  pool.segment_allocated(1000, 100);
  pool.allocated(1040, pf::Request::buffer("block", 20, pf::here));

  const rlimit cap = {128 * pf::mib, 128 * pf::mib};
  if (setrlimit(RLIMIT_AS, &cap) != 0) return 2;
  for (std::size_t size = 16 * pf::mib; size != 0; size -= size > 2048 ? size / 2 : 1) {
    do {
      last_block = std::malloc(size);
    } while (last_block != nullptr);
  }

  // The ledger can neither make a site for these nor grow its table, and must go on.
  for (int handle = 2; handle < 1000; ++handle)
    ledger.allocated(handle, pf::Request::buffer("new", 1));
  if (ledger.totals().live.count != 224) return 5;  // Seven eighths of the table that it has.
  for (int handle = 2; handle < 1000; ++handle) {
    if (ledger.freed(handle) != pf::FreeResult::freed) return 3;
  }
  if (pool.failed(pf::Request::buffer("x", 50, {})).message.view() !=
      "cannot allocate \"x\": it needs 50 bytes, and the cause is unknown\n"
      "  because  the host has too little memory left to find the holes in a pool\n"
      "  in use   100 bytes of 100 bytes; 80 bytes of that is free in a pool\n"
      "  holders  \"block\" 20 bytes in 1 allocation, at model.cpp:7") {
    return 6;
  }
  try {
    last_block = resource.allocate(100 * pf::mib);
  } catch (const pf::AllocationError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return std::strcmp(
               error.what(),
               "cannot allocate \"staging\": it needs 100.0 MiB, and other allocations leave "
               "24.0 MiB of 1.0 GiB\n"
               "  short    by 76.0 MiB, for this request alone\n"
               "  at       model.cpp:7\n"
               "  driver   the upstream resource gave std::bad_alloc\n"
               "  in use   1000.0 MiB of 1.0 GiB\n"
               "  holders  \"weights\" 1000.0 MiB in 1 allocation, at model.cpp:7") != 0;
  }
  return 4;
}
