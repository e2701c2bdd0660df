// Where the process's memory is, for the bounds of a launch. It is kept only if PTX is checked.
#pragma once

#include "instrument/ptx/board.hpp"
#include "watch/layer/cuda/driver.hpp"
#include "watch/layer/stacks/stack.hpp"

namespace plainfault::layers::cuda {

[[nodiscard]] bool checks_ptx() noexcept;

enum class Use : std::uint8_t {
  allocation,
  mapping,  ///< Those that touch are one buffer.
  pool,     ///< Only its blocks have bounds.
  block,
  other,  ///< It is mapped, and its bounds are not known.
};

void add_range(Use use, Address address, std::uint64_t bytes, StackId stack) noexcept;

/// `stays_mapped` is for memory that work which is already queued may still use. It is then of
/// Use::other, and removing that leaves alone whatever has taken its place.
void remove_range(Use use, Address address, bool stays_mapped = false) noexcept;

struct Range {
  Address start = 0;
  std::uint64_t bytes = 0;
  StackId stack = 0;
};

/// What a pointer points into, or just past.
[[nodiscard]] std::optional<Range> range_of(Address pointer) noexcept;

/// The one that ends at `address`, if any does.
[[nodiscard]] std::optional<Range> range_before(Address address) noexcept;

/// Keeps a board's table of pages true, from now until it is dropped.
void add_board(ptx::Board& board);
void drop_board(const ptx::Board& board) noexcept;

}  // namespace plainfault::layers::cuda
