#include "backend/metal/failure.hpp"

#include <plainfault/core/format.hpp>

#include "text/rows.hpp"

namespace plainfault::metal::detail {
namespace {

struct Cause {
  std::int64_t code;
  const char* text;
  bool recoverable = true;
};

// The values of MTLCommandBufferError, since no one SDK names them all for every system.
enum Code : std::int64_t {
  internal = 1,
  timeout = 2,
  page_fault = 3,
  access_revoked = 4,
  not_permitted = 7,
  out_of_memory = 8,
  invalid_resource = 9,
  memoryless = 10,
  device_removed = 11,
  stack_overflow = 12,
};

constexpr Cause causes[] = {
    {internal, "Metal had an internal error"},
    {timeout, "it ran for longer than the system allows"},
    {page_fault, "the GPU had a page fault"},
    {access_revoked, "the system has revoked this process's access to the GPU", false},
    {not_permitted, "this process may not use the GPU now"},
    {out_of_memory, "the GPU ran out of memory"},
    {invalid_resource, "it used an invalid resource"},
    {memoryless, "the GPU ran out of room for a memoryless texture"},
    {device_removed, "the GPU was removed", false},
    {stack_overflow, "a kernel overflowed its stack"},
};

Cause cause_of(const CommandError& error) {
  for (const Cause& cause : causes) {
    if (cause.code == error.code && error.domain == "MTLCommandBufferErrorDomain") return cause;
  }
  return {0, "the cause is unknown"};
}

}  // namespace

Explanation explain(const CommandError& error, memory::InFlight* in_flight) {
  const Cause cause = cause_of(error);
  const std::string said = error.domain + " \"" + error.description + "\"";
  DeviceFailure failure{{}, error.code, cause.recoverable, {}};
  if (in_flight != nullptr && cause.code == out_of_memory) {
    const Diagnosis diagnosis =
        in_flight->diagnose({"command buffer", error.label}, {"commit", said, error.code});
    failure.message = diagnosis.message.view();
    return {failure, AllocationError(diagnosis)};
  }
  format_to(failure.message, error.label.empty() ? "a command buffer{}" : "command buffer \"{}\"",
            {error.label});
  format_to(failure.message, " failed: {}", {cause.text});
  text::start_line(failure.message, "driver");
  format_to(failure.message, "commit gave {} ({})", {said, error.code});
  if (in_flight != nullptr) failure.message += in_flight->lines();
  return {failure, std::nullopt};
}

}  // namespace plainfault::metal::detail
