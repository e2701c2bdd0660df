#pragma once

#include "memory/containers/address_ranges.hpp"
#include "watch/collector/code.hpp"

namespace plainfault::watch {

/// Where one process has its files.
class AddressSpace {
 public:
  explicit AddressSpace(Code& code) : code_(code) {}

  void add(const journal::CodeFound& found);

  /// Turns addresses into places, without those in layers, loaders and the start of a thread.
  void translate(journal::Stack& stack);

 private:
  struct Mapping {
    std::uint64_t bias = 0;
    std::uint64_t file = 0;
  };

  Code& code_;
  memory::AddressRanges<Mapping> mappings_;
};

}  // namespace plainfault::watch
