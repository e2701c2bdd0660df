#pragma once

#include "watch/journal/codec.hpp"
#include "watch/journal/ring.hpp"

namespace plainfault::layers {

/// The writing end of this process's ring. Only one thread at a time may write.
class Connection {
 public:
  /// Offers a new ring to the collector that the environment names, and gives whether it took it.
  bool open() noexcept;

  /// Forgets the ring, which after a fork is the parent's.
  void abandon() noexcept;

  /// Says that the process is ending of its own accord. Any thread may call it.
  void note_exit() noexcept {
    if (is_open()) ring_->exited = 1;
  }

  /// Any thread may call it.
  void count_unread(std::int64_t more) noexcept {
    if (is_open()) ring_->unread += more;
  }

  [[nodiscard]] bool is_open() const { return open_.load(std::memory_order_relaxed); }
  [[nodiscard]] const journal::Pretence& pretence() const { return pretence_; }
  [[nodiscard]] const journal::Checking& checking() const { return checking_; }
  [[nodiscard]] const journal::Following& following() const { return following_; }

  /// How many it has written. Any thread may call it.
  [[nodiscard]] std::uint64_t events() const { return events_.load(std::memory_order_relaxed); }

  /// Waits if the ring is full. An event larger than the ring is dropped.
  template <class Kind>
  void write(Kind& event) noexcept {
    std::size_t size = 0;
    journal::Encoder([&](const void*, std::size_t count) { size += count; })(event);
    if (!make_room(sizeof(journal::Header) + size)) return;
    const journal::Header header = {static_cast<std::uint32_t>(size), journal::kind_of<Kind>(),
                                    journal::now()};
    put(&header, sizeof header);
    journal::Encoder([&](const void* bytes, std::size_t count) { put(bytes, count); })(event);
    publish();
  }

  /// Waits until the collector has acted on all that is written. Any thread may call it.
  void flush() noexcept;

 private:
  bool make_room(std::size_t size);
  void put(const void* bytes, std::size_t size);
  void publish();
  bool signal(const void* datagram, std::size_t size) const;
  template <class Done>
  bool await(Done done, std::chrono::seconds patience);

  std::atomic<bool> open_{false};
  journal::Ring* ring_ = nullptr;
  std::uint64_t position_ = 0;
  std::uint64_t woke_at_ = 0;
  sockaddr_un collector_{};
  journal::Hello hello_{};
  journal::Pretence pretence_;
  journal::Checking checking_;
  journal::Following following_;
  std::atomic<std::uint64_t> events_{0};
};

}  // namespace plainfault::layers
