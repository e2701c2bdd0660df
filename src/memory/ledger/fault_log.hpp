#pragma once

#include <plainfault/memory/snapshot.hpp>

#include <array>
#include <cstdlib>
#include <cstring>

namespace plainfault::memory {

/// A ledger's faults, with repeats folded. Once it is full, each new one replaces the last.
class FaultLog {
 public:
  static constexpr std::size_t capacity = 64;

  struct Entry {
    MemoryFault fault;
    std::uint64_t identity;
    char* message;  ///< Null if the host had no memory for it.
    detail::PackedEvidence evidence;
  };

  FaultLog() = default;
  FaultLog(const FaultLog&) = delete;
  FaultLog& operator=(const FaultLog&) = delete;
  ~FaultLog() {
    for (const Entry& entry : *this) std::free(entry.message);
  }

  /// Gives the fault with its count, and the time that it first happened.
  MemoryFault add(const MemoryFault& fault, std::uint64_t identity, std::string_view message,
                  const detail::PackedEvidence& evidence) {
    for (std::size_t index = 0; index < size_; ++index) {
      MemoryFault& known = entries_[index].fault;
      if (entries_[index].identity == identity && known.kind == fault.kind &&
          known.verdict == fault.verdict && known.bytes == fault.bytes) {
        ++known.count;
        return known;
      }
    }
    if (size_ == entries_.size()) std::free(entries_[--size_].message);
    char* copy = static_cast<char*>(std::calloc(message.size() + 1, 1));
    if (copy != nullptr) message.copy(copy, message.size());
    entries_[size_++] = {fault, identity, copy, evidence};
    return fault;
  }

  const Entry* begin() const { return entries_.data(); }
  const Entry* end() const { return entries_.data() + size_; }

 private:
  std::array<Entry, capacity> entries_;
  std::size_t size_ = 0;
};

}  // namespace plainfault::memory
