// What a layer tells the collector. Both come from one build, so the format has no version.
#pragma once

#include <plainfault/memory/diagnosis.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "watch/journal/rank.hpp"

namespace plainfault::journal {

/// Return addresses, innermost first. There is room to spare for the frames that will be hidden.
struct Stack {
  static constexpr std::uint32_t capacity = 48;

  const std::uint64_t* begin() const { return addresses; }
  const std::uint64_t* end() const { return addresses + size; }

  std::uint32_t size = 0;
  std::uint64_t addresses[capacity];
};

/// A request for memory.
struct Wanted {
  [[nodiscard]] Request request() const {
    Request made = Request::buffer(label, bytes, {});
    made.extents = extents;
    return made;
  }

  template <class Io>
  void fields(Io& io) {
    io(bytes, extents.kind, extents.width, extents.height, extents.depth, label, stack);
  }

  std::uint64_t bytes = 0;
  Texture extents;
  std::string label;
  Stack stack;
};

/// A DriverCode that owns its text.
struct Status {
  [[nodiscard]] DriverCode view() const { return {call, name, code}; }

  template <class Io>
  void fields(Io& io) {
    io(call, name, code);
  }

  std::string call;
  std::string name;
  std::int64_t code = 0;
};

/// An allocation. Drivers reuse handles, so the layer numbers them itself.
struct Id {
  std::uint64_t number = 0;
  std::uint64_t device = 0;
};

#define PF_EVENT_FIELDS(...) \
  template <class Io>        \
  void fields(Io& io) {      \
    io(__VA_ARGS__);         \
  }

struct Started {
  std::string name;
  Rank rank;
  PF_EVENT_FIELDS(name, rank)
};

/// Comes before the first stack that has an address in [start, end).
struct CodeFound {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t bias = 0;
  std::string path;  ///< Empty for code that no file holds.
  PF_EVENT_FIELDS(start, end, bias, path)
};

/// Comes before the first event about a device, or about one heap of a Vulkan device.
struct DeviceFound {
  std::uint64_t device = 0;
  DeviceProfile profile;
  std::uint8_t capped = 0;    ///< Whether the user's limits apply to it.
  std::uint8_t nameable = 0;  ///< Whether Named may follow its allocations.
  PF_EVENT_FIELDS(device, profile.name, profile.source, profile.limits, capped, nameable)
};

struct Allocated {
  Id id;
  Wanted wanted;
  std::uint8_t new_step = 0;  ///< Whether a kernel or a frame came since the last allocation.
  PF_EVENT_FIELDS(id, wanted, new_step)
};

struct Named {
  Id id;
  std::string label;
  PF_EVENT_FIELDS(id, label)
};

/// The program has let go, and the driver has not yet.
struct Released {
  Id id;
  PF_EVENT_FIELDS(id)
};

struct Freed {
  Id id;
  PF_EVENT_FIELDS(id)
};

struct Failed {
  std::uint64_t device = 0;
  Wanted wanted;
  Status status;
  std::uint64_t injected = 0;  ///< The allocation's number, if it was set to fail.
  std::optional<std::uint64_t> device_free;
  PF_EVENT_FIELDS(device, wanted, status, injected, device_free)
};

enum class Action : std::uint8_t { launch, call, wait };

/// Work is about to use these allocations for the first time.
struct FirstUsed {
  std::uint64_t device = 0;
  Action action = Action::launch;
  std::string name;
  std::vector<std::uint64_t> numbers;
  PF_EVENT_FIELDS(device, action, name, numbers)
};

/// A call that allocates nothing by name failed for lack of memory.
struct WorkFailed {
  FirstUsed work;  ///< With no numbers for a wait, which any work in flight may have failed.
  Status status;
  Stack stack;
  PF_EVENT_FIELDS(work, status, stack)
};

struct WorkDone {
  std::uint64_t device = 0;
  PF_EVENT_FIELDS(device)
};

/// The program has built a program of kernels. It counts as checked until a Gap says otherwise.
struct ProgramBuilt {
  PF_EVENT_FIELDS()
};

/// Why some or all of a program's kernels run unchecked. With no `is_first` and no kernels, it is
/// about the whole process.
struct Gap {
  std::vector<std::string> kernels;
  std::string reason;
  std::uint8_t is_first = 0;  ///< Whether it is that program's first.
  PF_EVENT_FIELDS(kernels, reason, is_first)
};

/// The accesses of one launch that were out of bounds, at one place in a kernel's source.
struct BadAccess {
  /// Those with one key are reported once, and their counts are added.
  [[nodiscard]] auto key() const {
    return std::tuple(kernel, function, file, line, source, buffer, writes);
  }

  std::string kernel;
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  std::string source;  ///< The text of that line.
  std::uint8_t writes = 0;

  std::string buffer;  ///< Its name, or a description. Empty for a null pointer.
  std::uint64_t element_size = 1;
  std::uint64_t size = 0;   ///< Of the buffer, in bytes.
  std::int64_t offset = 0;  ///< Of the access from the buffer's start,
  std::uint64_t bytes = 0;  ///< and its own size.

  std::uint64_t count = 0;
  std::uint8_t count_is_exact = 1;
  std::array<std::uint64_t, 3> thread{};
  std::uint8_t thread_is_first = 1;
  std::uint32_t first_thread_index = 0;
  std::uint64_t launch = 0;
  std::uint64_t last_launch = 0;  ///< Above `launch` if several were counted together.
  /// These are empty if they are not known, and in a process's repeats of a key.
  Stack launched;
  Stack allocated;
  PF_EVENT_FIELDS(kernel, function, file, line, source, writes, buffer, element_size, size, offset,
                  bytes, count, count_is_exact, thread[0], thread[1], thread[2], thread_is_first,
                  first_thread_index, launch, last_launch, launched, allocated)
};

/// As the process exits: events from one call and place that the program never released.
struct EventsLeft {
  std::string call;
  std::uint64_t count = 0;
  Stack stack;
  PF_EVENT_FIELDS(call, count, stack)
};

#undef PF_EVENT_FIELDS

using Event =
    std::variant<Started, CodeFound, DeviceFound, Allocated, Named, Released, Freed, Failed,
                 FirstUsed, WorkFailed, WorkDone, ProgramBuilt, Gap, BadAccess, EventsLeft>;

}  // namespace plainfault::journal
