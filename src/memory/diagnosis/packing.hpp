#pragma once

#include "memory/diagnosis/verdict.hpp"

// Keeps a fault's evidence as fields, from the same data as its message, with no operator new.
namespace plainfault::memory {

detail::PackedEvidence pack(const Failure& failure, const Finding& finding);

/// A bad free, or an allocation whose free was missed.
struct Misuse {
  std::uint64_t handle;
  Holder allocation;
  std::string_view scope;
  ListView<Frame> stack;
};

detail::PackedEvidence pack(const Misuse& misuse);

}  // namespace plainfault::memory
