#include "memory/ledger/listeners.hpp"

#include <algorithm>

#include "memory/ledger/in_callback.hpp"

namespace plainfault::memory {

std::uint64_t Listeners::add(Function function) {
  List one;
  one.push_back({std::move(function)});
  const std::lock_guard lock(mutex_);
  one.front().id = ++last_id_;
  list_.splice(list_.end(), one);
  return last_id_;
}

void Listeners::remove(std::uint64_t id) noexcept {
  List freed_after_the_lock;
  std::unique_lock lock(mutex_);
  const auto find = [&] {
    return std::find_if(list_.begin(), list_.end(), [&](auto& each) { return each.id == id; });
  };
  const auto listener = find();
  if (listener == list_.end()) return;
  listener->removed = true;
  if (listener->running == 0) {
    freed_after_the_lock.splice(freed_after_the_lock.end(), list_, listener);
  } else if (InCallback::find(this) == nullptr) {
    // The last call to end takes it off the list.
    call_ended_.wait(lock, [&] { return find() == list_.end(); });
  }
}

void Listeners::tell(const MemoryFault& fault, std::string_view message) {
  if (InCallback::find(this) != nullptr) return;
  const InCallback listening(this);
  List freed_after_the_lock;
  std::unique_lock lock(mutex_);
  const std::uint64_t newest = last_id_;
  for (auto next = list_.begin(); next != list_.end() && next->id <= newest;) {
    const auto listener = next;
    if (!listener->removed) {
      ++listener->running;
      lock.unlock();
      listener->function(fault, message);
      lock.lock();
      --listener->running;
    }
    ++next;
    if (!listener->removed || listener->running != 0) continue;
    freed_after_the_lock.splice(freed_after_the_lock.end(), list_, listener);
    call_ended_.notify_all();
  }
}

}  // namespace plainfault::memory
