#include "watch/collector/address_book.hpp"

#include <algorithm>

namespace plainfault::watch {

using namespace journal;

void AddressBook::Shelf::add(Entry entry) {
  const std::uint64_t moment = entry.allocated_at;
  live_.add({entry.start, entry.bytes, std::move(entry)},
            [&](auto& replaced) { retire(std::move(replaced.value), 0, moment); });
}

void AddressBook::Shelf::remove(std::uint64_t start, std::uint64_t number, StackId stack,
                                std::uint64_t moment) {
  // Another thread may have been given the address before this free was written.
  auto* range = live_.find(start);
  if (range == nullptr || range->value.number != number) return;
  retire(std::move(range->value), stack, moment);
  live_.take(range->start);
}

void AddressBook::Shelf::retire(Entry entry, StackId stack, std::uint64_t moment) {
  constexpr std::size_t most_kept = 1 << 15;
  entry.freed = stack;
  entry.freed_at = moment;
  if (freed_.size() == most_kept) freed_.pop_front();
  freed_.push_back(std::move(entry));
}

const AddressBook::Entry* AddressBook::Shelf::find(std::uint64_t address, std::uint64_t moment) {
  const auto* range = live_.find(address);
  if (range != nullptr && range->value.allocated_at <= moment) return &range->value;
  const auto last = std::find_if(freed_.rbegin(), freed_.rend(), [&](const Entry& entry) {
    return address - entry.start < entry.bytes && entry.allocated_at <= moment;
  });
  return last != freed_.rend() ? &*last : nullptr;
}

void AddressBook::note(const Event& event, std::uint64_t moment) {
  if (const auto* block = std::get_if<BlockAllocated>(&event)) {
    blocks_.add({block->address, block->bytes, 0, false, {}, block->stack, 0, moment});
  } else if (const auto* returned = std::get_if<BlockFreed>(&event)) {
    blocks_.remove(returned->address, 0, returned->stack, moment);
  } else if (const auto* made = std::get_if<Allocated>(&event);
             made != nullptr && made->address != 0) {
    allocations_.add({made->address,
                      made->wanted.bytes,
                      made->id.number,
                      made->is_pool != 0,
                      {},
                      made->wanted.stack,
                      0,
                      moment});
  } else if (const auto* freed = std::get_if<Freed>(&event);
             freed != nullptr && freed->address != 0) {
    allocations_.remove(freed->address, freed->id.number, freed->stack, moment);
  } else if (const auto* mapped = std::get_if<Mapped>(&event)) {
    allocations_.add({mapped->address, mapped->bytes, mapped->id.number, mapped->is_pool != 0,
                      mapped->label, mapped->stack, 0, moment});
  } else if (const auto* gone = std::get_if<Unmapped>(&event)) {
    allocations_.remove(gone->was.address, gone->was.id.number, gone->was.stack, moment);
  }
}

const AddressBook::Entry* AddressBook::find(std::uint64_t address, std::uint64_t moment,
                                            bool in_graph) {
  const Entry* allocation = allocations_.find(address, moment);
  if (allocation == nullptr || !allocation->is_pool) return allocation;
  const Entry* block = blocks_.find(address, moment);
  if (block == nullptr || block->freed_at < allocation->allocated_at) return allocation;
  return block->freed_at > moment || !in_graph ? block : allocation;
}

}  // namespace plainfault::watch
