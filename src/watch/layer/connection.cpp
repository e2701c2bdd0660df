#include "watch/layer/connection.hpp"

#include <sys/shm.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

namespace plainfault::layers {
namespace {

using journal::Ring;
using namespace std::chrono_literals;

void say_unwatched(const char* reason) {
  std::fprintf(stderr, "plainfault: process %d is not watched: %s\n", getpid(), reason);
}

}  // namespace

bool Connection::open() noexcept {
  if (collector_.sun_family != AF_UNIX && !journal::find_collector(collector_, hello_))
    return false;
  hello_.ring = shmget(IPC_PRIVATE, sizeof(Ring), 0600);
  void* memory = shmat(hello_.ring, nullptr, 0);
  const bool attached = reinterpret_cast<std::intptr_t>(memory) != -1;
  // Linux keeps a removed segment, and lets others attach to it, while anyone is attached.
  shmctl(hello_.ring, IPC_RMID, nullptr);
  if (!attached) {
    say_unwatched("it cannot have 1 MiB of shared memory");
    return false;
  }
  ring_ = static_cast<Ring*>(memory);
  position_ = woke_at_ = 0;
  bool sent = false;
  const auto accepted = [&] {
    sent = sent || signal(&hello_, sizeof hello_);
    return ring_->accepted != 0;
  };
  if (!await(accepted, 10s)) {
    say_unwatched("the run has ended, is stuck, or is outside its container or sandbox");
    abandon();
    return false;
  }
  pretence_ = ring_->pretence;
  checking_ = ring_->checking;
  following_ = ring_->following;
  events_ = 0;
  open_ = true;
  return true;
}

void Connection::abandon() noexcept {
  open_ = false;
  if (ring_ != nullptr) shmdt(ring_);
  ring_ = nullptr;
}

void Connection::flush() noexcept {
  if (!is_open()) return;
  const std::uint64_t target = ring_->written;
  // A collector that is stuck, as on a stderr that nobody reads, is waited for only once.
  static std::atomic<std::uint64_t> stuck_at{UINT64_MAX};
  if (ring_->handled == stuck_at) return;
  if (!await([&] { return ring_->handled >= target; }, 30s)) stuck_at = ring_->handled.load();
}

bool Connection::make_room(std::size_t size) {
  if (!is_open() || size > Ring::capacity) return false;
  const auto fits = [&] { return position_ + size - ring_->handled <= Ring::capacity; };
  if (await(fits, 60s)) return true;
  ring_->gave_up = 1;
  open_ = false;
  return false;
}

void Connection::put(const void* bytes, std::size_t size) {
  const std::size_t at = position_ % Ring::capacity;
  const std::size_t first = std::min(size, Ring::capacity - at);
  std::memcpy(ring_->bytes + at, bytes, first);
  if (first != size)
    std::memcpy(ring_->bytes, static_cast<const char*>(bytes) + first, size - first);
  position_ += size;
}

void Connection::publish() {
  events_.store(events() + 1, std::memory_order_relaxed);
  ring_->written.store(position_, std::memory_order_release);
  // The collector looks by itself now and then, so a slow program makes no system call.
  if (position_ - woke_at_ < Ring::capacity / 4) return;
  woke_at_ = position_;
  signal("", 0);
}

/// Gives false if the collector has gone, or a hello is not yet sent. The socket is not kept, since
/// a program may close every descriptor and then be given the same number.
bool Connection::signal(const void* datagram, std::size_t size) const {
  const int saved = errno;
  const int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  // A full queue wakes the collector anyway, but a hello has to get into it.
  const int flags = MSG_NOSIGNAL | (size == 0 ? MSG_DONTWAIT : 0);
  const auto* address = reinterpret_cast<const sockaddr*>(&collector_);
  const timeval most = {0, 50'000};
  if (size != 0) setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &most, sizeof most);
  const bool failed =
      sendto(descriptor, datagram, size, flags, address, journal::address_size) < 0 &&
      (size != 0 || errno == ECONNREFUSED);
  if (descriptor >= 0) close(descriptor);
  errno = saved;
  return !failed;
}

template <class Done>
bool Connection::await(Done done, std::chrono::seconds patience) {
  for (std::chrono::nanoseconds left = patience; left > 0s;) {
    const std::int64_t start = journal::now();
    const std::uint32_t seen = ring_->progress;
    if (done()) return true;
    if (ring_->dismissed != 0 || !signal("", 0)) return false;
    ring_->await_progress(seen);
    // The program's signals cut a nap short, and a stopped job's nap has no end.
    left -=
        std::min<std::chrono::nanoseconds>(std::chrono::nanoseconds(journal::now() - start), 100ms);
  }
  return false;
}

}  // namespace plainfault::layers
