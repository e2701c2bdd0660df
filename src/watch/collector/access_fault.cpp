#include "watch/collector/access_fault.hpp"

#include <algorithm>
#include <utility>

#include "record/faults.hpp"
#include "watch/collector/signature.hpp"

namespace plainfault::watch {
namespace {

__extension__ using Wide = __int128;

std::int64_t element_at(Wide byte, std::uint64_t size) {
  return static_cast<std::int64_t>(byte / size - (byte % size < 0 ? 1 : 0));
}

RecordedFault failed_assert(Fault check, const std::string& message,
                            const std::optional<Frame>& launched) {
  check.message = message.empty() ? "an assert failed" : "assert failed: " + message;
  // Triton names no function, and C++ gives a whole signature.
  if (check.function == "unknown" || check.function.find('(') != std::string::npos)
    check.function.clear();
  if (launched && !launched->file.empty()) {
    check.launch.file = launched->file.substr(launched->file.rfind('/') + 1);
    check.launch.line = launched->line;
  }
  RecordedFault fault = record::fault_of(check);
  fault.kernel = fault.launch;
  return fault;
}

/// One in shared memory is mangled, with its kernel's whole signature in front.
std::string variable_name(const std::string& symbol) {
  const std::string whole = Signature(symbol).whole;
  const std::size_t last = whole.rfind("::");
  if (whole.empty()) return symbol;
  return last != std::string::npos ? whole.substr(last + 2) : whole;
}

}  // namespace

RecordedFault describe(const journal::BadAccess& event, const std::optional<Frame>& launched,
                       const std::optional<Frame>& allocated) {
  Fault check;
  check.file = event.file;
  check.function = event.function;
  check.line = event.line;
  check.count = event.count;
  check.count_is_exact = event.count_is_exact != 0;
  check.thread = event.thread;
  check.thread_is_first = event.thread_is_first != 0;
  check.first_thread_index = event.first_thread_index;
  check.launch.number = event.launch;
  check.thread_is_known = event.thread_is_known != 0;
  check.launch.label = Signature(event.kernel).name;
  if (event.is_assert != 0) return failed_assert(std::move(check), event.buffer, launched);

  RecordedFault fault = record::fault_of(check);
  fault.kind = "out_of_bounds";
  fault.kernel = std::exchange(fault.launch, "");
  fault.access = event.writes != 0 ? "write" : "read";
  fault.buffer = event.element_size == 0 ? variable_name(event.buffer) : event.buffer;
  fault.source = event.source;
  std::replace(fault.source.begin(), fault.source.end(), '\t', ' ');
  const std::uint64_t element = std::max<std::uint64_t>(event.element_size, 1);
  fault.bounds = {element_at(event.offset, element),
                  element_at(Wide{event.offset} + event.bytes - 1, element),
                  event.size / element,
                  event.element_size,
                  event.size,
                  event.bytes,
                  event.last_launch,
                  launched,
                  allocated};
  record::word_access(fault);
  return fault;
}

}  // namespace plainfault::watch
