#pragma once

#include <deque>
#include <optional>

#include "memory/containers/address_ranges.hpp"
#include "watch/journal/events.hpp"

namespace plainfault::watch {

/// What each of a process's device addresses led to, now and in the recent past. A launch is judged
/// by what was live as it was queued, since a pool frees a block while its kernels are still to
/// run.
class AddressBook {
 public:
  /// A moment is the number of events that the process had written.
  void note(const journal::Event& event, std::uint64_t moment);

  struct Entry {
    std::uint64_t start = 0;
    std::uint64_t bytes = 0;
    std::uint64_t number = 0;  ///< Of its allocation, if it has one.
    bool is_pool = false;
    std::string label;
    journal::StackId allocated = 0;
    journal::StackId freed = 0;
    std::uint64_t allocated_at = 0;
    std::uint64_t freed_at = UINT64_MAX;
  };

  /// What held `address` at that moment, or else the last that had. A graph goes on using blocks
  /// that its pool has taken back, so there a freed one means nothing. Null if nothing is known.
  [[nodiscard]] const Entry* find(std::uint64_t address, std::uint64_t moment, bool in_graph);

 private:
  class Shelf {
   public:
    void add(Entry entry);
    void remove(std::uint64_t start, std::uint64_t number, journal::StackId stack,
                std::uint64_t moment);
    const Entry* find(std::uint64_t address, std::uint64_t moment);

   private:
    void retire(Entry entry, journal::StackId stack, std::uint64_t moment);

    memory::AddressRanges<Entry> live_;
    std::deque<Entry> freed_;  ///< Oldest first.
  };

  Shelf allocations_;
  Shelf blocks_;
};

}  // namespace plainfault::watch
