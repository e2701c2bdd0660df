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

/// Names the stack of a StackFound. 0 is none.
using StackId = std::uint64_t;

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
  StackId stack = 0;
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

/// Comes before the first stack that has `key`.
struct PythonCallFound {
  std::uint64_t key = 0;
  std::string file;
  std::string function;
  std::uint32_t line = 0;
  PF_EVENT_FIELDS(key, file, function, line)
};

/// Comes before the first event that has `id`. Both lists are innermost first.
struct StackFound {
  StackId id = 0;
  std::vector<std::uint64_t> addresses;
  std::vector<std::uint64_t> python;  ///< The keys of its Python calls.
  std::uint8_t is_whole = 0;          ///< Whether `addresses` reach the start of the thread.
  PF_EVENT_FIELDS(id, addresses, python, is_whole)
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
  std::uint64_t address = 0;  ///< By which kernels know it, if they do.
  std::uint8_t is_pool = 0;   ///< Whether BlockAllocated will tell what it is used for.
  std::uint64_t thread = 0;
  PF_EVENT_FIELDS(id, wanted, new_step, address, is_pool, thread)
};

/// Addresses now lead to an allocation that had none, or with no `id`, to memory that is not
/// counted.
struct Mapped {
  Id id;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::uint8_t is_pool = 0;
  std::string label;
  StackId stack = 0;
  PF_EVENT_FIELDS(id, address, bytes, is_pool, label, stack)
};

struct Unmapped {
  Mapped was;  ///< With the stack of this call.
  PF_EVENT_FIELDS(was)
};

/// A pool has handed out some of its memory.
struct BlockAllocated {
  std::uint64_t device = 0;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  StackId stack = 0;
  std::uint8_t new_step = 0;
  PF_EVENT_FIELDS(device, address, bytes, stack, new_step)
};

struct BlockFreed {
  std::uint64_t device = 0;
  std::uint64_t address = 0;
  StackId stack = 0;
  PF_EVENT_FIELDS(device, address, stack)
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
  std::uint64_t address = 0;
  StackId stack = 0;
  PF_EVENT_FIELDS(id, address, stack)
};

/// What may come of a failed allocation.
enum class Sequel : std::uint8_t {
  none,
  perhaps_retried,  ///< It is no fault if the same thread then gets what it wanted.
  pool_decides,     ///< A pool asked for it, and will send its own failure if it gives up.
  explained,        ///< The pool gave up, and the process explains that itself.
};

struct Failed {
  std::uint64_t device = 0;
  Wanted wanted;
  Status status;
  std::uint64_t injected = 0;  ///< The allocation's number, if it was set to fail.
  std::optional<std::uint64_t> device_free;
  Sequel sequel = Sequel::none;
  std::uint64_t thread = 0;
  PF_EVENT_FIELDS(device, wanted, status, injected, device_free, sequel, thread)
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
  StackId stack = 0;
  PF_EVENT_FIELDS(work, status, stack)
};

struct WorkDone {
  std::uint64_t device = 0;
  PF_EVENT_FIELDS(device)
};

/// The program has built a program of kernels. It counts as checked until a Gap says otherwise.
struct ProgramBuilt {
  std::uint8_t is_kernel = 0;  ///< CUDA's are counted one by one.
  PF_EVENT_FIELDS(is_kernel)
};

/// Why some or all of a program's kernels run unchecked. With no `is_first` and no kernels, it is
/// about the whole process.
struct Gap {
  std::vector<std::string> kernels;
  std::string reason;
  std::uint8_t is_first = 0;   ///< Whether it is that program's first.
  std::uint8_t is_kernel = 0;  ///< If so, all that have one reason are one gap.
  PF_EVENT_FIELDS(kernels, reason, is_first, is_kernel)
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
  std::uint8_t is_assert = 0;  ///< Then `buffer` is its message.

  std::string buffer;              ///< Its name, or a description. Empty for a null pointer.
  std::uint64_t element_size = 1;  ///< 0 if only bytes are known.
  std::uint64_t size = 0;          ///< Of the buffer, in bytes.
  std::int64_t offset = 0;         ///< Of the access from the buffer's start,
  std::uint64_t bytes = 0;         ///< and its own size.

  std::uint64_t count = 0;
  std::uint8_t count_is_exact = 1;
  std::array<std::uint64_t, 3> thread{};
  std::uint8_t thread_is_known = 1;
  std::uint8_t thread_is_first = 1;
  std::uint32_t first_thread_index = 0;
  std::uint64_t launch = 0;
  std::uint64_t last_launch = 0;  ///< Above `launch` if several were counted together.
  /// These are 0 if they are not known, and in a process's repeats of a key.
  StackId launched = 0;
  StackId allocated = 0;
  PF_EVENT_FIELDS(kernel, function, file, line, source, writes, buffer, element_size, size, offset,
                  bytes, count, count_is_exact, thread[0], thread[1], thread[2], thread_is_first,
                  first_thread_index, launch, last_launch, launched, allocated, is_assert,
                  thread_is_known)
};

/// As the process exits: events from one call and place that the program never released.
struct EventsLeft {
  std::string call;
  std::uint64_t count = 0;
  StackId stack = 0;
  PF_EVENT_FIELDS(call, count, stack)
};

/// Work that was queued, and is not known to have finished. It is evidence for the next Stopped.
struct Unfinished {
  enum class Kind : std::uint8_t { launch, submission, call };
  static constexpr std::size_t most = 4096;  ///< Before one Stopped.

  Kind kind = Kind::launch;
  std::string name;          ///< Of the kernel, as the driver gives it, or of the call.
  std::uint64_t number = 0;  ///< Among the process's launches, or its submissions.
  std::string queue;         ///< Such as "stream 2".
  std::vector<std::string> labels;
  std::vector<std::uint64_t> global;  ///< A CUDA grid, or an OpenCL global size.
  std::vector<std::uint64_t> local;
  std::uint64_t shared_bytes = 0;
  std::vector<std::string> arguments;  ///< The bytes of each, where they hold addresses as such.
  std::uint64_t position = 0;          ///< How many events the process had written by then.
  StackId stack = 0;
  std::uint8_t in_graph = 0;  ///< Then `number` and `replayed` are of the graph's launch.
  StackId replayed = 0;
  PF_EVENT_FIELDS(kind, name, number, queue, labels, global, local, shared_bytes, arguments,
                  position, stack, in_graph, replayed)
};

/// A call has found the device lost, or has waited too long.
struct Stopped {
  enum class Cause : std::uint8_t { kernel, device, wait };

  Cause cause = Cause::kernel;
  std::string api;
  std::string what;  ///< Such as "an illegal address".
  Status status;     ///< For a wait, only its call.
  StackId stack = 0;
  std::uint8_t has_unlisted = 0;  ///< Whether some unfinished work was not sent.
  std::uint64_t wait = 0;         ///< Tells the process's waits apart.
  std::uint64_t milliseconds = 0;
  PF_EVENT_FIELDS(cause, api, what, status, stack, has_unlisted, wait, milliseconds)
};

struct WaitEnded {
  std::uint64_t wait = 0;
  PF_EVENT_FIELDS(wait)
};

/// How far the program has got with CUDA.
struct CudaReached {
  enum class Stage : std::uint8_t { loaded, failed_to_start, used };

  Stage stage = Stage::loaded;
  Status status;
  PF_EVENT_FIELDS(stage, status)
};

/// Some of the text of a record that the process keeps itself. A whole one replaces the last.
struct RecordPiece {
  std::string text;
  std::uint8_t is_last = 0;
  PF_EVENT_FIELDS(text, is_last)
};

#undef PF_EVENT_FIELDS

using Event = std::variant<Started, CodeFound, PythonCallFound, StackFound, DeviceFound, Allocated,
                           Mapped, Unmapped, BlockAllocated, BlockFreed, Named, Released, Freed,
                           Failed, FirstUsed, WorkFailed, WorkDone, ProgramBuilt, Gap, BadAccess,
                           EventsLeft, Unfinished, Stopped, WaitEnded, CudaReached, RecordPiece>;

}  // namespace plainfault::journal
