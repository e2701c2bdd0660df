#pragma once

#include <deque>
#include <map>

#include "watch/collector/address_space.hpp"

namespace plainfault::watch {

/// A process's events about memory, held until later ones have settled what they mean: what an
/// allocation is named, and whether a failure was tried again.
class Backlog {
 public:
  enum class Outcome : std::uint8_t {
    stands,
    open,
    repeated,   ///< A failure, for which a later one stands.
    recovered,  ///< A failure, after which the thread got what it wanted.
  };

  struct Entry {
    double seconds;
    journal::Event event;
    Outcome outcome = Outcome::stands;
  };

  explicit Backlog(const AddressSpace& addresses) : addresses_(addresses) {}

  void add(double seconds, journal::Event event);

  /// Gives false if the allocation has already been taken.
  bool name(const journal::Named& named);

  /// Failures that have waited too long by `seconds` stand. Gives whether any did.
  bool expire(double seconds);

  /// The oldest entry, unless it is open or among the last `keep`.
  std::optional<Entry> take(std::size_t keep);

 private:
  struct Open {
    Entry* entry;
    double since;  ///< Of the first failure that it stands for.
    bool any_freed = false;
  };
  using Opens = std::map<std::pair<std::uint64_t, std::uint64_t>, Open>;

  /// Settles the thread's open failure by its next request. Gives when that story began.
  double settle(Opens::key_type key, const journal::Wanted& next, bool succeeded, double seconds);
  [[nodiscard]] bool asks_again(const journal::Wanted& failed, const journal::Wanted& next,
                                bool any_freed) const;
  void pool_grew(std::uint64_t device);
  Opens::iterator give_up(Opens::iterator open);

  const AddressSpace& addresses_;
  std::deque<Entry> entries_;
  Opens open_;  ///< By device and thread.
};

}  // namespace plainfault::watch
