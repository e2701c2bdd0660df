#pragma once

#include "memory/containers/address_ranges.hpp"
#include "watch/layer/journal.hpp"

namespace plainfault::layers {

/// Changes whenever a library is loaded or unloaded.
[[nodiscard]] std::uint64_t loads_and_unloads() noexcept;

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
