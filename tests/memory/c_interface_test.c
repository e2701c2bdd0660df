#include <plainfault/core/shape_rules.h>
#include <plainfault/memory/ledger.h>
#include <stdio.h>
#include <string.h>

static int failures;

static void expect(int holds, const char* what) {
  if (!holds) fprintf(stderr, "failed: %s\n", what);
  failures += !holds;
}

static void expect_message(const plainfault_diagnosis* diagnosis, const char* message) {
  expect(strcmp(diagnosis->message, message) == 0, diagnosis->message);
}

static bool create(void* counter, uint64_t* handle, plainfault_driver_code* error) {
  (void)error;
  *handle = ++*(uint64_t*)counter;
  return true;
}

static bool free_first(void* ledger, uint64_t shortfall) {
  return shortfall == 20 && plainfault_ledger_freed(ledger, 1) == PLAINFAULT_FREED;
}

static void count_fault(void* count, const plainfault_memory_fault* fault) {
  const char* start =
      fault->kind == PLAINFAULT_FAULT_DOUBLE_FREE ? "0x1 was freed twice" : "cannot allocate";
  *(int*)count += strncmp(fault->message, start, strlen(start)) == 0 && fault->bytes == 60;
}

static void diagnoses_with_no_ledger(void) {
  const int64_t sizes[] = {1, 16000, 1, 1};
  const plainfault_memory_limits limits = {.total_bytes = 100000, .max_slices = 2048};
  const plainfault_request texture = {.label = "fc",
                                      .dtype = "float16",
                                      .sizes = sizes,
                                      .rank = 4,
                                      .layout = PLAINFAULT_TEXTURE_NCHW};
  const plainfault_planned_tensor plan[] = {
      {"fc", "float16", sizes, 4, 0, 32000, 1, 2, NULL, 0, 0, false, {0}}};
  const plainfault_request planned = {
      .label = "graph", .bytes = 32000, .plan = plan, .plan_size = 1};
  const plainfault_holder holder = {.label = "weights", .bytes = 92000, .count = 3};
  const plainfault_memory_use use = {.holders = &holder, .holder_count = 1};
  plainfault_diagnosis diagnosis;

  expect(!plainfault_within_limits(&texture, &limits), "the texture is past the limits");
  plainfault_diagnose(&texture, &limits, NULL, NULL, &diagnosis);
  expect(diagnosis.verdict == PLAINFAULT_VERDICT_DIMENSION_LIMIT && diagnosis.limit == 2048,
         "slices");
  plainfault_diagnose(&planned, &limits, &use, NULL, &diagnosis);
  expect(strcmp(plainfault_verdict_name(diagnosis.verdict), "full") == 0, "full");
  expect_message(&diagnosis,
                 "cannot allocate \"graph\": it needs 31.3 KiB, and other allocations leave 8000 "
                 "bytes of 97.7 KiB\n"
                 "  short    by 23.4 KiB, for this request alone\n"
                 "  plan     peaks at step 1, with 31.3 KiB live in 1 of 1 tensor\n"
                 "           \"fc\" float16(1, 16000, 1, 1) 31.3 KiB at offset 0, steps 1 to 2\n"
                 "  in use   89.8 KiB of 97.7 KiB\n"
                 "  holders  \"weights\" 89.8 KiB in 3 allocations");
}

static void keeps_a_ledger(void) {
  plainfault_ledger* ledger = plainfault_ledger_create("npu", NULL, NULL, NULL);
  const plainfault_request request = {.label = "x", .bytes = 60, .file = "net.c", .line = 3};
  plainfault_diagnosis diagnosis;
  uint64_t counter = 0, handle = 0;
  int faults = 0;
  const size_t scope = plainfault_scope_enter("encoder");

  plainfault_ledger_set_budget(ledger, 100);
  const uint64_t listener = plainfault_ledger_on_fault(ledger, count_fault, &faults);
  expect(plainfault_ledger_try_allocate(ledger, &request, create, &counter, &handle, &diagnosis),
         "the first fits");
  plainfault_scope_leave(scope);
  expect(!plainfault_ledger_try_allocate(ledger, &request, create, &counter, &handle, &diagnosis),
         "the second does not");
  expect_message(
      &diagnosis,
      "cannot allocate \"x\": it needs 60 bytes, and the budget of 100 bytes has 40 bytes left\n"
      "  short    by 20 bytes, for this request alone\n"
      "  at       net.c:3\n"
      "  in use   60 bytes, with a budget of 100 bytes\n"
      "  holders  \"x\" 60 bytes in 1 allocation, at net.c:3, in \"encoder\"");
  plainfault_ledger_on_shortage(ledger, free_first, ledger);
  expect(plainfault_ledger_try_allocate(ledger, &request, create, &counter, &handle, &diagnosis),
         "a retry succeeds");
  expect(plainfault_ledger_first_use(ledger, handle), "it is new");
  plainfault_ledger_failed_late(ledger, "launch", "conv", &handle, 1, NULL, &diagnosis);
  expect(strstr(diagnosis.message, "new      \"x\" 60 bytes, at net.c:3") != NULL,
         diagnosis.message);
  expect(plainfault_ledger_freed(ledger, 1) == PLAINFAULT_DOUBLE_FREE, "a double free");
  expect(plainfault_ledger_totals(ledger).live_bytes == 60 && faults == 3, "the totals");
  expect(plainfault_ledger_on_fault(ledger, NULL, NULL) == 0, "a null listener is not added");
  plainfault_ledger_failed(ledger, &request, NULL, NULL);
  expect(faults == 4, "listeners hear of a failure whose diagnosis is not asked for");
  plainfault_ledger_remove_listener(ledger, listener);
  plainfault_ledger_freed(ledger, 1);
  expect(faults == 4, "a removed listener");
  expect(plainfault_ledger_pretend(ledger, "apple7", NULL), "a known profile");
  expect(!plainfault_ledger_pretend(ledger, "pear7", NULL), "an unknown profile");
  plainfault_ledger_destroy(ledger);
}

/* Programs that were built against an earlier release depend on these. */
static void structs_keep_their_sizes(void) {
  if (sizeof(void*) != 8) return;
  expect(sizeof(plainfault_operand) == 56, "operand");
  expect(sizeof(plainfault_rule_result) == 1128, "rule result");
  expect(sizeof(plainfault_memory_limits) == 192, "limits");
  expect(sizeof(plainfault_planned_tensor) == 96, "planned tensor");
  expect(sizeof(plainfault_request) == 168, "request");
  expect(sizeof(plainfault_holder) == 104, "holder");
  expect(sizeof(plainfault_memory_use) == 104, "memory use");
  expect(sizeof(plainfault_driver_code) == 40, "driver code");
  expect(sizeof(plainfault_diagnosis) == 4200, "diagnosis");
  expect(sizeof(plainfault_memory_totals) == 96, "totals");
}

int main(void) {
  structs_keep_their_sizes();
  diagnoses_with_no_ledger();
  keeps_a_ledger();
  return failures != 0;
}
