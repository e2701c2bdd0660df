#include "memory/ledger/sites.hpp"

#include <algorithm>
#include <cstring>
#include <new>

namespace plainfault::memory {
namespace {

FixedText<max_text> pattern_of(std::string_view label) {
  FixedText<max_text> pattern;
  bool in_number = false;
  for (const char letter : label) {
    const bool digit = letter >= '0' && letter <= '9';
    if (!digit || !in_number) pattern.append(digit ? "#" : &letter, 1);
    in_number = digit;
  }
  return pattern;
}

/// One block from malloc that holds a node, and after it the node's lists and text.
template <class Node>
class Block {
 public:
  explicit Block(std::size_t extra) {
    if (void* memory = std::malloc(sizeof(Node) + extra)) {
      node = new (memory) Node;
      tail_ = reinterpret_cast<char*>(node + 1);
    }
  }

  /// Copy the widest items first, so that each is aligned.
  template <class T>
  const T* copy(const T* items, std::size_t count) {
    T* start = reinterpret_cast<T*>(tail_);
    tail_ = reinterpret_cast<char*>(std::copy_n(items, count, start));
    return start;
  }
  std::string_view copy(std::string_view text) {
    return {copy(text.data(), text.size()), text.size()};
  }

  Node* node = nullptr;

 private:
  char* tail_ = nullptr;
};

}  // namespace

Sites::Sites() {
  overflow_.order = unlimited;
  overflow_.first_label = "(other sites)";
  overflow_.bare.site = &overflow_;
}

Description& Sites::describe_new(const Origin& origin, std::uint64_t peaks) {
  LedgerSite& site = site_for(origin, peaks);
  if (&site == &overflow_) return site.bare;
  site.mixed |= origin.label != site.first_label;
  if (readers_ == 0 && descriptions_.due_for_sweep()) drop_unused_descriptions();
  if (!descriptions_.reserve()) return site.bare;

  const Request& request = origin.request;
  const std::size_t rank = request.shape.rank();
  Block<Description> block(rank * sizeof(std::int64_t) + origin.label.size() +
                           origin.own_dtype.size() + 1);
  if (block.node == nullptr) return site.bare;
  Description& made = *block.node;
  made.hash = origin.hash;
  made.site = &site;
  made.shape = {block.copy(request.shape.data(), rank), rank};
  made.label = block.copy(origin.label);
  if (!origin.own_dtype.empty()) {
    made.own_dtype = block.copy(origin.own_dtype).data();
    block.copy("", 1);
  }
  made.dtype = request.dtype;
  made.shaped = request.shaped;
  descriptions_.insert(&made);
  return made;
}

LedgerSite& Sites::site_for(const Origin& origin, std::uint64_t peaks) {
  const auto pattern = pattern_of(origin.label);
  const std::uint64_t hash = finish(mix_text(origin.place_hash, pattern));
  LedgerSite* known = sites_.find(hash, [&](const LedgerSite& each) {
    return each.pattern == pattern.view() && same_place(each, origin);
  });
  if (known != nullptr) return *known;

  if (readers_ == 0 && sites_.due_for_sweep()) {
    drop_unused_descriptions();
    sites_.erase_if([&](const LedgerSite& site) {
      return site.live.count == 0 && site.at_peak(peaks).count == 0;
    });
    ++generation_;
  }
  if (!sites_.reserve()) return overflow_;
  const std::size_t file_bytes = std::strlen(origin.file) + 1;
  Block<LedgerSite> block(origin.stack.size() * sizeof(std::uint64_t) + file_bytes +
                          origin.scope.size() + origin.label.size() + pattern.size());
  if (block.node == nullptr) return overflow_;
  LedgerSite& made = *block.node;
  made.hash = hash;
  made.stack = {block.copy(origin.stack.begin(), origin.stack.size()), origin.stack.size()};
  made.where = {block.copy(origin.file, file_bytes), origin.request.where.line};
  made.scope = block.copy(origin.scope);
  made.first_label = block.copy(origin.label);
  made.pattern = block.copy(pattern);
  made.order = made_++;
  made.bare.site = &made;
  sites_.insert(&made);
  return made;
}

void Sites::drop_unused_descriptions() {
  descriptions_.erase_if([](const Description& description) { return description.live == 0; });
}

}  // namespace plainfault::memory
