// The memory that has its address from the start.
#include "watch/layer/cuda/allocations.hpp"

#include <unordered_map>

#include "memory/saturate.hpp"
#include "watch/layer/cuda/checked/ranges.hpp"
#include "watch/layer/cuda/handlers.hpp"
#include "watch/layer/cuda/pytorch.hpp"
#include "watch/layer/cuda/streams.hpp"

namespace plainfault::layers::cuda {
namespace {

using journal::Sequel;

struct Live {
  Allocation allocation;
  Handle context;  ///< That it ends with, if any.
};

struct Allocations {
  std::mutex mutex;
  std::unordered_map<Address, Live> live;
  std::vector<Allocation> ended;
  std::atomic<bool> any_ended{false};
};

DriverCode code_for(Obstacle) { return {{}, "CUDA_ERROR_OUT_OF_MEMORY", out_of_memory}; }

journal::Wanted wanted(std::uint64_t bytes) {
  note_use();
  free_ended_allocations();
  journal::Wanted made;
  made.bytes = bytes;
  return made;
}

void keep(const Live& live) {
  Allocations& all = per_process<Allocations>();
  const std::lock_guard lock(all.mutex);
  try {
    const auto [slot, is_new] = all.live.try_emplace(live.allocation.address, live);
    // It was freed where the front cannot see, as by a graph.
    if (!is_new) Device::freed(std::exchange(slot->second, live).allocation);
  } catch (const std::bad_alloc&) {
    // Its free would not be seen, and a false leak is worse than a missed allocation.
    Device::freed(live.allocation);
  }
}

struct Order {
  Place place;
  std::uint64_t bytes;
  Handle context = current_context();
  bool may_be_pooled = false;
};

/// `create(bytes)` calls the driver, and may change `bytes` to what that really took.
template <class Create>
Result take(const Call& call, Order order, const Address* address, Create create) {
  Device* device = order.bytes != 0 && address != nullptr ? device_at(order.place) : nullptr;
  if (device == nullptr) return checked(call, create(order.bytes));
  Taking taking(call, *device, order.place, order.bytes, order.may_be_pooled);
  if (taking.is_refused()) return out_of_memory;
  const Result result = create(order.bytes);
  if (result != success) return taking.failed(result);
  keep({taking.succeeded(order.bytes, *address), order.context});
  add_range(taking.is_pool() ? Use::pool : Use::allocation, *address, order.bytes, taking.stack());
  return result;
}

/// Such memory outlives contexts. In a capture it is a node, and the graph's to allocate.
template <class Create>
Result take_in_order(const Call& call, Place place, Address* address, std::size_t bytes,
                     Handle given, Create create) {
  const Handle stream = call.explicit_stream(given);
  if (capture_of(stream) == Capture::active) {
    const Result result = create();
    if (result == success) note_uncounted(*address, bytes, "a graph's memory");
    return result;
  }
  if (place == nowhere) place = place_of_stream(stream);
  return take(call, {place, bytes, 0}, address, [&](std::uint64_t) { return create(); });
}

/// The entry is out of the table while the driver works, which may give its address to another.
template <class Release>
Result give_back(const Call& call, Address address, Release release) {
  Allocations& all = per_process<Allocations>();
  std::unique_lock lock(all.mutex);
  auto node = all.live.extract(address);
  lock.unlock();
  const StackId stack = capture_stack();
  // Queued work may use it until the driver has it back, and after that another thread may.
  remove_range(Use::allocation, address, /*stays_mapped=*/true);
  const Result result = release(stack);
  if (node && result == success) Device::freed(node.mapped().allocation, stack);
  if (node && result != success) keep(node.mapped());
  return checked(call, result);
}

}  // namespace

Taking::Taking(const Call& call, Device& device, Place place, std::uint64_t bytes,
               bool may_be_pooled) noexcept
    : call_(call),
      place_(place),
      bytes_(bytes),
      is_pool_(may_be_pooled && is_for_pytorch()),
      admission_(device, wanted(bytes), call.name, code_for,
                 is_pool_ ? Sequel::pool_decides : Sequel::perhaps_retried) {
  if (is_pool_) pytorch_was_given(bytes, admission_.refusal.value_or(DriverCode()));
}

Allocation Taking::succeeded(std::uint64_t bytes, Address address) noexcept {
  return admission_.succeeded(bytes, address);
}

Result Taking::failed(Result result) noexcept {
  if (result != out_of_memory) return checked(call_, result);
  if (is_pool_) pytorch_was_given(bytes_, call_.code(result));
  admission_.failed(call_.code(result), free_at(place_));
  return result;
}

void note_uncounted(Address address, std::uint64_t bytes, const char* label) noexcept {
  std::size_t whole = bytes;
  if (bytes == 0 && driver().cuMemGetAddressRange_v2(&address, &whole, address) != success) return;
  add_range(Use::other, address, whole, 0);
  if_heap_allows([&] {
    journal::Mapped event{{}, address, whole, 0, label, capture_stack()};
    Journal().write(event);
  });
}

void allocations_ended(Handle context) noexcept {
  Allocations& all = per_process<Allocations>();
  const std::lock_guard lock(all.mutex);
  all.any_ended = true;
  if_heap_allows([&] {
    for (auto each = all.live.begin(); each != all.live.end();) {
      if (each->second.context == context) {
        all.ended.push_back(each->second.allocation);
        remove_range(Use::allocation, each->first);
      }
      each = each->second.context == context ? all.live.erase(each) : std::next(each);
    }
  });
}

void free_ended_allocations() noexcept {
  Allocations& all = per_process<Allocations>();
  if (!all.any_ended.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(all.mutex);
  for (const Allocation& allocation : std::exchange(all.ended, {})) Device::freed(allocation);
  all.any_ended = false;
}

Result allocate(const Call& call, Address* address, std::size_t bytes) {
  return take(call, {current_place(), bytes, current_context(), true}, address,
              [&](std::uint64_t) { return call(address, bytes); });
}

Result allocate_pitched(const Call& call, Address* address, std::size_t* pitch, std::size_t width,
                        std::size_t height, unsigned element_bytes) {
  // Only the driver knows the pitch. Rows are padded to this on every device so far.
  constexpr std::uint64_t usual = 512;
  const std::uint64_t row = memory::plus(width, usual - 1) / usual * usual;
  std::uint64_t expected = 0;
  if (__builtin_mul_overflow(row, height, &expected)) expected = Request::invalid_size;
  return take(call, {current_place(), expected}, address, [&](std::uint64_t& bytes) {
    const Result result = call(address, pitch, width, height, element_bytes);
    if (result == success) bytes = *pitch * height;
    return result;
  });
}

Result allocate_managed(const Call& call, Address* address, std::size_t bytes, unsigned flags) {
  return take(call, {managed, bytes}, address,
              [&](std::uint64_t) { return call(address, bytes, flags); });
}

Result allocate_pinned(const Call& call, Address* address, std::size_t bytes, unsigned flags) {
  return take(call, {pinned, bytes}, address,
              [&](std::uint64_t) { return call(address, bytes, flags); });
}

Result pin(const Call& call, Address address, std::size_t bytes, unsigned flags) {
  return take(call, {pinned, bytes}, &address,
              [&](std::uint64_t) { return call(address, bytes, flags); });
}

Result allocate_in_order(const Call& call, Address* address, std::size_t bytes, Handle stream) {
  return take_in_order(call, nowhere, address, bytes, stream,
                       [&] { return call(address, bytes, stream); });
}

Result allocate_from_pool(const Call& call, Address* address, std::size_t bytes, Handle pool,
                          Handle stream) {
  return take_in_order(call, place_of_pool(pool), address, bytes, stream,
                       [&] { return call(address, bytes, pool, stream); });
}

Result free_memory(const Call& call, Address address) {
  return give_back(call, address, [&](StackId stack) {
    const Waiting waiting(streams(), call.name, stack);
    const Result result = call(address);
    if (result == success) remove_range(Use::other, address);
    return result;
  });
}

Result free_in_order(const Call& call, Address address, Handle stream) {
  // In a capture it is a node, which frees nothing now.
  if (capture_of(call.explicit_stream(stream)) == Capture::active) return call(address, stream);
  return give_back(call, address, [&](StackId) { return call(address, stream); });
}

Result map_external(const Call& call, Address* address, Word memory, Word description) {
  const Result result = call(address, memory, description);
  if (result == success && address != nullptr) note_uncounted(*address, 0, "another API's memory");
  return checked(call, result);
}

Result find_global(const Call& call, Address* address, std::size_t* bytes, Word module, Word name) {
  std::size_t own = 0;
  std::size_t* size = bytes != nullptr || address == nullptr ? bytes : &own;
  const Result result = call(address, size, module, name);
  if (result == success && address != nullptr) note_uncounted(*address, *size, "a global variable");
  return checked(call, result);
}

}  // namespace plainfault::layers::cuda
