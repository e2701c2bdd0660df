// A stack is named by its hash, so one that has been seen before costs no lock and no event.
#include "watch/layer/stacks/stack.hpp"

#include <algorithm>

#include "memory/containers/hash.hpp"
#include "record/backtrace.hpp"
#include "watch/layer/stacks/loaded_code.hpp"
#include "watch/layer/stacks/python_frames.hpp"

namespace plainfault::layers {
namespace {

/// There is room to spare for the frames that will be hidden.
constexpr std::size_t max_native = 48;
constexpr std::size_t max_native_under_python = 12;
constexpr std::size_t max_python = 192;

/// The hashes that the collector knows. One that is pushed out is only sent again.
class Sent {
 public:
  [[nodiscard]] bool has(std::uint64_t hash) const {
    return slots_[hash % size] == hash || slots_[(hash % size) ^ 1] == hash;
  }

  /// Needs the journal's lock.
  void add(std::uint64_t hash) {
    slots_[(hash % size) ^ 1] = slots_[hash % size].load();
    slots_[hash % size] = hash;
  }

 private:
  static constexpr std::size_t size = std::size_t{1} << 16;

  std::atomic<std::uint64_t> slots_[size];
};

Sent sent;

std::uint64_t key_of(std::uint64_t hash) {
  return std::max<std::uint64_t>(memory::finish(hash), 1);
}

void send(journal::StackFound& found, std::uint64_t epoch, const PythonFrame& innermost) {
  // Python's own functions find the lines, so the lock is not held for that.
  std::vector<journal::PythonCallFound> calls;
  for (PythonFrame frame = innermost; frame && found.python.size() < max_python; frame.go_out()) {
    const std::uint64_t key = key_of(memory::mix(frame.hash(), generation()));
    found.python.push_back(key);
    if (!sent.has(key)) calls.push_back({key, frame.file(), frame.function(), frame.line()});
  }
  Journal journal;
  lasting<LoadedCode>().describe(found.addresses, epoch, journal);
  for (journal::PythonCallFound& call : calls) {
    journal.write(call);
    sent.add(call.key);
  }
  journal.write(found);
  sent.add(found.id);
}

[[gnu::always_inline]] inline std::size_t unwind(std::uint64_t* addresses, std::size_t room,
                                                 const BetweenForks&) {
  static const record::Backtrace backtrace = record::quickest_backtrace();
  void* found[max_native];
  const int count = std::max(backtrace(found, static_cast<int>(std::min(room, max_native))), 0);
  std::transform(found, found + count, addresses,
                 [](void* address) { return reinterpret_cast<std::uintptr_t>(address); });
  return static_cast<std::size_t>(count);
}

}  // namespace

std::size_t return_addresses(std::uint64_t* addresses, std::size_t room) noexcept {
  return unwind(addresses, room, {});
}

StackId capture_stack(UnderPython native) noexcept {
  const PythonFrame innermost = PythonFrame::innermost();
  std::size_t room = max_native;
  if (innermost) room = native == UnderPython::nothing ? 0 : max_native_under_python;
  std::uint64_t addresses[max_native];
  std::size_t count = 0;
  std::uint64_t libraries = 0;
  if (room != 0) {
    const BetweenForks held;
    count = unwind(addresses, room, held);
    libraries = loads_and_unloads(held);
  }

  // After a fork or a change of libraries, the same addresses are another stack.
  const std::uint64_t epoch = memory::mix(generation(), libraries);
  std::uint64_t hash = epoch;
  for (std::size_t index = 0; index < count; ++index) hash = memory::mix(hash, addresses[index]);
  if (innermost) hash = memory::mix(hash, innermost.hash_with_callers(max_python));
  const StackId id = key_of(hash);
  if (sent.has(id)) return id;
  if_heap_allows([&] {
    journal::StackFound found{id, {addresses, addresses + count}, {}, count < room};
    send(found, epoch, innermost);
  });
  return id;
}

}  // namespace plainfault::layers
