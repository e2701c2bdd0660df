#include "watch/layer/cuda/checked/ranges.hpp"

#include <algorithm>
#include <unordered_map>

#include "memory/containers/address_ranges.hpp"
#include "watch/layer/journal.hpp"

namespace plainfault::layers::cuda {
namespace {

using ptx::Board;

struct Known {
  Use use;
  StackId stack;
};
using Table = memory::AddressRanges<Known>;

struct Ranges {
  /// Counts each of the pages that a range touches.
  void count_pages(const Table::Range& range, int more) {
    constexpr std::uint64_t mask = (std::uint64_t{1} << Board::table_bits) - 1;
    const std::uint64_t last = (range.start + range.bytes - 1) >> Board::page_bits;
    for (std::uint64_t page = range.start >> Board::page_bits; page <= last; ++page) {
      std::map<std::uint32_t, int>& tags = pages[page & mask];
      if ((tags[Board::tag_of(page)] += more) == 0) tags.erase(Board::tag_of(page));
      for (Board* board : boards) show(*board, page & mask, tags);
    }
  }

  static void show(Board& board, std::uint64_t index, const std::map<std::uint32_t, int>& tags) {
    const std::uint32_t one = tags.empty() ? 0 : tags.begin()->first;
    board.pages[index] = tags.size() > 1 ? Board::several_pages : one;
  }

  std::optional<Range> containing(Address address) {
    const Table::Range* found = mapped.find(address);
    if (found != nullptr && found->value.use == Use::pool) found = blocks.find(address);
    if (found == nullptr || found->value.use == Use::other) return std::nullopt;
    Range range{found->start, found->bytes, found->value.stack};
    const auto is_mapping = [](const Table::Range* each) {
      return each != nullptr && each->value.use == Use::mapping;
    };
    if (!is_mapping(found)) return range;
    while (is_mapping(found = mapped.find(range.start - 1)))
      range = {found->start, range.bytes + found->bytes, range.stack};
    while (is_mapping(found = mapped.find(range.start + range.bytes))) range.bytes += found->bytes;
    return range;
  }

  std::mutex mutex;
  Table mapped;
  Table blocks;
  /// By a page's low bits, and then its tag: how many ranges touch it.
  std::unordered_map<std::uint64_t, std::map<std::uint32_t, int>> pages;
  std::vector<Board*> boards;
};

template <class Work>
void locked(Work work) noexcept {
  if (!checks_ptx()) return;
  Ranges& all = per_process<Ranges>();
  const std::lock_guard lock(all.mutex);
  if_heap_allows([&] { work(all); });
}

}  // namespace

bool checks_ptx() noexcept { return checking().ptx; }

void add_range(Use use, Address address, std::uint64_t bytes, StackId stack) noexcept {
  locked([&](Ranges& all) {
    const Table::Range range{address, bytes, {use, stack}};
    if (bytes == 0) return;
    if (use == Use::block) return all.blocks.add(range);
    all.count_pages(range, 1);
    all.mapped.add(range, [&](const Table::Range& replaced) { all.count_pages(replaced, -1); });
  });
}

void remove_range(Use use, Address address, bool stays_mapped) noexcept {
  locked([&](Ranges& all) {
    const Table::Range* there = all.mapped.find(address);
    if (use == Use::other && there != nullptr && there->value.use != use) return;
    const auto range = (use == Use::block ? all.blocks : all.mapped).take(address);
    if (!range || use == Use::block) return;
    if (stays_mapped) return all.mapped.add({range->start, range->bytes, {Use::other, 0}});
    all.count_pages(*range, -1);
  });
}

std::optional<Range> range_of(Address pointer) noexcept {
  std::optional<Range> found;
  locked([&](Ranges& all) {
    found = all.containing(pointer);
    // In a pool, what follows a block may be one that a graph still uses.
    if (!found && all.mapped.find(pointer) == nullptr) found = all.containing(pointer - 1);
  });
  return found;
}

std::optional<Range> range_before(Address address) noexcept {
  std::optional<Range> found;
  locked([&](Ranges& all) { found = all.containing(address - 1); });
  return found && found->start + found->bytes == address ? found : std::nullopt;
}

void add_board(Board& board) {
  Ranges& all = per_process<Ranges>();
  const std::lock_guard lock(all.mutex);
  all.boards.push_back(&board);
  for (const auto& [index, tags] : all.pages) Ranges::show(board, index, tags);
}

void drop_board(const Board& board) noexcept {
  locked([&](Ranges& all) {
    all.boards.erase(std::remove(all.boards.begin(), all.boards.end(), &board), all.boards.end());
  });
}

}  // namespace plainfault::layers::cuda
