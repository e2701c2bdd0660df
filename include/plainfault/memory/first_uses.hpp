#pragma once

#include <plainfault/export.h>
#include <plainfault/memory/ledger.hpp>

#include <cstddef>
#include <deque>
#include <string>

namespace plainfault {

/// Many drivers take memory for a buffer only when work first uses it, and fail there. This
/// remembers which buffers the work in flight on one queue used first, up to the latest 4096.
/// One thread at a time may use it. The ledger must outlive it.
class PLAINFAULT_API FirstUses {
 public:
  explicit FirstUses(Ledger& ledger) : ledger_(&ledger) {}

  /// Call this when the driver has taken `work`, or refused it for lack of memory. Handles that the
  /// ledger lacks are ignored. The work's action and file must be static; its label is copied.
  void add(const Work& work, ListView<MemoryHandle> handles);

  /// The driver refused `work`, which was the last to be added, for lack of memory.
  [[nodiscard]] Diagnosis refused(const Work& work, const DriverCode& driver) noexcept;

  /// A wait or a submission, `work`, failed for lack of memory. Any work in flight may be why.
  [[nodiscard]] Diagnosis failed(const Work& work, const DriverCode& driver) noexcept;

  /// All the work that was added has finished.
  void completed() noexcept;

 private:
  struct Pending {
    MemoryHandle handle;
    std::string_view action;
    std::string label;
    SourceLocation where;
  };

  Diagnosis explain(const Work& work, std::size_t count, const DriverCode& driver) noexcept;

  Ledger* ledger_;
  std::deque<Pending> pending_;
  std::size_t latest_ = 0;  // How many of `pending_` the last add() made.
};

}  // namespace plainfault
