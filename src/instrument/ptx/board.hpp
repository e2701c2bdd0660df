// The memory that a twin shares with the host. It is the host's own, mapped for the device, so it
// can be read with no call and after the context is lost.
#pragma once

#include <cstdint>

namespace plainfault::ptx {

/// How a twin's last parameter begins. Each of Twin::bounds follows, as 64 bits.
struct Ticket {
  std::uint64_t tallies;  ///< One for each of Twin::sites.
  std::uint32_t launch;   ///< Never 0.
  std::uint32_t unused;
};

/// The failures at one site. The host sets only `board`, so a kernel may be running as it is read.
struct Tally {
  static constexpr std::uint32_t cap = 100'000;  ///< Past this, a flood only reads.
  static constexpr int offset_bits = 40;
  static constexpr std::uint64_t offset_bias = std::uint64_t{1} << (offset_bits - 1);
  static constexpr std::uint64_t most_threads = (std::uint64_t{1} << (64 - offset_bits)) - 1;

  std::uint32_t launch;  ///< The first that failed.
  std::uint32_t count;
  std::uint32_t count_in_first;
  /// Of the thread that came first in that launch. Threads are counted by block, with x fastest.
  std::uint32_t thread;
  std::int64_t offset;  ///< For an assert, its line.
  /// The complement of the lowest thread and, beneath that, its offset plus the bias. An offset
  /// that does not fit is 0.
  std::uint64_t lowest;
  std::uint64_t board;
};

struct Board {
  static constexpr int page_bits = 21;  ///< A GPU maps memory in such pages.
  static constexpr int table_bits = 18;
  static constexpr std::uint32_t several_pages = 0xFFFFFFFF;

  [[nodiscard]] static constexpr std::uint32_t tag_of(std::uint64_t page) {
    return static_cast<std::uint32_t>(page >> table_bits) + 1;
  }

  std::uint32_t has_news;  ///< Some tally has changed.
  /// A launch whose output is incomplete, for each of the errors that it would have given.
  std::uint32_t dropped_in;
  std::uint32_t asserted_in;
  std::uint32_t unused;
  /// By a page's low bits: the tag of the one that is mapped, 0 if none is, or `several_pages`.
  std::uint32_t pages[1 << table_bits];
};

}  // namespace plainfault::ptx
