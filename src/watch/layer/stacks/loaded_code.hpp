#pragma once

#include "memory/containers/address_ranges.hpp"
#include "watch/layer/journal.hpp"

namespace plainfault::layers {

/// While one lives, a fork waits. Hold it to read the list of libraries, as unwinding does: a child
/// would inherit that list locked, and could then load no library. Take no Journal meanwhile.
class BetweenForks {
 public:
  BetweenForks() noexcept;
  BetweenForks(const BetweenForks&) = delete;
  BetweenForks& operator=(const BetweenForks&) = delete;
  ~BetweenForks();
};

/// Changes whenever a library is loaded or unloaded.
[[nodiscard]] std::uint64_t loads_and_unloads(const BetweenForks& held = {}) noexcept;

/// Tells the collector which file each address of a stack is in. It cannot find that out for
/// itself, since the library or the whole process may be gone by the time it reads the stack.
class LoadedCode {
 public:
  /// What was described under another `epoch` is described again.
  void describe(ListView<std::uint64_t> addresses, std::uint64_t epoch, Journal& journal);

 private:
  memory::AddressRanges<std::monostate> described_;
  std::uint64_t epoch_ = 0;
};

}  // namespace plainfault::layers
