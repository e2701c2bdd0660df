#pragma once

#include <cstdint>
#include <cstdlib>

#include "memory/containers/array.hpp"

namespace plainfault::memory {

/// A chained hash set of at most `Capacity` nodes from malloc, which it owns. A node has a `hash`
/// and a `next`.
template <class Node, std::size_t Capacity>
class InternSet {
 public:
  InternSet() = default;
  InternSet(const InternSet&) = delete;
  InternSet& operator=(const InternSet&) = delete;
  ~InternSet() {
    erase_if([](const Node&) { return true; });
  }

  template <class Matches>
  Node* find(std::uint64_t hash, Matches matches) const {
    if (buckets_.empty()) return nullptr;
    Node* node = bucket(hash);
    while (node != nullptr && !(node->hash == hash && matches(*node))) node = node->next;
    return node;
  }

  /// Whether insert() may be called.
  bool reserve() {
    if (size_ == Capacity) return false;
    if (size_ < buckets_.size() / 2) return true;
    Array<Node*> other;
    if (!other.assign_zeros(buckets_.empty() ? 256 : buckets_.size() * 2)) return !buckets_.empty();
    buckets_.swap(other);
    size_ = 0;
    for (Node* node : other) {
      while (node != nullptr) insert(std::exchange(node, node->next));
    }
    return true;
  }

  void insert(Node* node) {
    node->next = std::exchange(bucket(node->hash), node);
    ++size_;
  }

  /// Whether to look for nodes to erase before the next insertion. A set that stays full says so
  /// rarely, which spreads the cost of looking.
  bool due_for_sweep() {
    if (size_ < Capacity) return false;
    if (wait_ != 0) {
      --wait_;
      return false;
    }
    return true;
  }

  template <class Unused>
  void erase_if(Unused unused) {
    for (Node*& first : buckets_) {
      for (Node** link = &first; *link != nullptr;) {
        if (unused(**link)) {
          std::free(std::exchange(*link, (*link)->next));
          --size_;
        } else {
          link = &(*link)->next;
        }
      }
    }
    wait_ = size_ > Capacity / 4 * 3 ? Capacity / 4 : 0;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (Node* node : buckets_) {
      for (; node != nullptr; node = node->next) visit(*node);
    }
  }

 private:
  Node*& bucket(std::uint64_t hash) const { return buckets_[hash & (buckets_.size() - 1)]; }

  Array<Node*> buckets_;
  std::size_t size_ = 0;
  std::size_t wait_ = 0;
};

}  // namespace plainfault::memory
