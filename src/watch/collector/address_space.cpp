#include "watch/collector/address_space.hpp"

#include <algorithm>

namespace plainfault::watch {

void AddressSpace::add(const journal::CodeFound& found) {
  mappings_.add({found.start, found.end - found.start, {found.bias, code_.number_of(found.path)}});
}

void AddressSpace::translate(journal::Stack& stack) {
  std::uint32_t kept = 0;
  for (const std::uint64_t address : stack) {
    const auto* range = mappings_.find(address);
    const Mapping in = range != nullptr ? range->value : Mapping{};
    const std::uint64_t place = Code::place(in.file, address - in.bias);
    if (code_.role_of(place) != Code::Role::hidden) stack.addresses[kept++] = place;
  }
  const auto in_c_library = [&](std::uint32_t index) {
    return code_.role_of(stack.addresses[index]) == Code::Role::c_library;
  };
  // The main thread begins in the program's _start, which calls the C library.
  if (kept > 2 && stack.size < journal::Stack::capacity && in_c_library(kept - 2)) --kept;
  while (kept > 1 && in_c_library(kept - 1)) --kept;
  stack.size = std::min<std::uint32_t>(kept, max_stack_frames);
}

}  // namespace plainfault::watch
