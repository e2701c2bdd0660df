#pragma once

#include "memory/containers/address_ranges.hpp"
#include "watch/layer/connection.hpp"

namespace plainfault::layers {

/// Tells the collector which file each address of a stack is in. It cannot find that out for
/// itself, since the library or the whole process may be gone by the time it reads the stack.
class LoadedCode {
 public:
  void describe(const journal::Stack& stack, Connection& connection);
  void forget() { described_.clear(); }

 private:
  memory::AddressRanges<std::monostate> described_;
  std::uint64_t changes_ = 0;
};

}  // namespace plainfault::layers
