// Outside namespace plainfault, since frames in it are hidden.
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <plainfault/memory.hpp>
#include <plainfault/record.hpp>
#include <set>

namespace {

namespace pf = plainfault;

enum Outcome { with_stack = 10, without_stack, wrong };

void* volatile last_block;

Outcome fail_with_heap_left(std::size_t bytes) {
  pf::Ledger ledger({"device", "", {100}});
  ledger.trace_stacks(pf::stack_tracer());
  ledger.allocated(1, pf::Request::buffer("held", 60));
  const rlimit cap = {256 << 20, 256 << 20};
  void* spare = std::malloc(bytes);
  if (setrlimit(RLIMIT_AS, &cap) != 0) return wrong;
  for (std::size_t size = 16 << 20; size != 0; size -= size > 2048 ? size / 2 : 1) {
    do {
      last_block = std::malloc(size);
    } while (last_block != nullptr);
  }
  last_block = spare;
  std::free(last_block);
  const pf::Diagnosis diagnosis = ledger.failed(pf::Request::buffer("x", 50));
  const std::string_view message = diagnosis.message;
  if (message.rfind("cannot allocate \"x\": it needs 50 bytes", 0) != 0) return wrong;
  return message.find("\n  stack ") != std::string_view::npos ? with_stack : without_stack;
}

TEST(Stacks, AreLeftOutWhereverTheHeapRunsOut) {
  if (pf::stack_tracer() == nullptr) GTEST_SKIP() << "built without libdw";
  std::set<int> outcomes;
  for (std::size_t bytes = 16; bytes < 128 << 20; bytes += 1 + bytes / 8) {
    const pid_t child = fork();
    if (child == 0) _exit(fail_with_heap_left(bytes));
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_TRUE(WIFEXITED(status)) << "with " << bytes << " bytes left";
    outcomes.insert(WEXITSTATUS(status));
  }
  EXPECT_EQ(outcomes, (std::set<int>{with_stack, without_stack}));
}

}  // namespace
