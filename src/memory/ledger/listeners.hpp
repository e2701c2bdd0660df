#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <plainfault/memory/snapshot.hpp>

namespace plainfault::memory {

/// Those who hear of a ledger's faults. Safe on several threads. Its lock is never held while a
/// listener runs or the heap is used, since the program's operator new may report to the ledger.
class Listeners {
 public:
  using Function = std::function<void(const MemoryFault&, std::string_view)>;

  std::uint64_t add(Function function);
  void remove(std::uint64_t id) noexcept;

  /// Calls each one, unless this thread is inside one already. It needs no heap.
  void tell(const MemoryFault& fault, std::string_view message);

 private:
  struct Listener {
    Function function;
    std::uint64_t id = 0;
    std::size_t running = 0;
    bool removed = false;
  };
  using List = std::list<Listener>;

  std::mutex mutex_;
  std::condition_variable call_ended_;
  List list_;
  std::uint64_t last_id_ = 0;
};

}  // namespace plainfault::memory
