// The memory that is made with no address, and then mapped. It lives while it has a handle or a
// mapping.
#include <map>
#include <memory>

#include "watch/layer/cuda/allocations.hpp"
#include "watch/layer/cuda/checked/ranges.hpp"
#include "watch/layer/cuda/handlers.hpp"

namespace plainfault::layers::cuda {
namespace {

struct Physical {
  Physical(const Allocation& made, bool pool) : allocation(made), is_pool(pool) {}
  Physical(const Physical&) = delete;
  Physical& operator=(const Physical&) = delete;
  ~Physical() { Device::freed(allocation); }

  Allocation allocation;
  bool is_pool;
};

struct Mapping {
  journal::Mapped event;
  std::shared_ptr<Physical> memory;  ///< Null if it was imported.
};

struct Tables {
  std::mutex mutex;
  std::multimap<Handle, std::shared_ptr<Physical>> handles;  ///< Once for each reference.
  std::map<Address, Mapping> mappings;
};

template <class Work>
void locked(Work work) {
  Tables& all = per_process<Tables>();
  const std::lock_guard lock(all.mutex);
  if_heap_allows([&] { work(all); });
}

}  // namespace

Result create_physical(const Call& call, Handle* handle, std::size_t bytes,
                       const MemoryProperties* properties, std::uint64_t flags) {
  const Place place = properties != nullptr && bytes != 0 ? place_of(*properties) : nowhere;
  Device* device = device_at(place);
  if (device == nullptr) return checked(call, call(handle, bytes, properties, flags));
  Taking taking(call, *device, place, bytes, true);
  if (taking.is_refused()) return out_of_memory;
  const Result result = call(handle, bytes, properties, flags);
  if (result != success) return taking.failed(result);
  locked([&](Tables& all) {
    all.handles.emplace(*handle,
                        std::make_shared<Physical>(taking.succeeded(bytes, 0), taking.is_pool()));
  });
  return result;
}

Result retain_physical(const Call& call, Handle* handle, Address address) {
  const Result result = call(handle, address);
  if (result != success) return result;
  locked([&](Tables& all) {
    const auto above = all.mappings.upper_bound(address);
    if (above == all.mappings.begin()) return;
    const Mapping& mapping = std::prev(above)->second;
    if (mapping.memory && address - mapping.event.address < mapping.event.bytes)
      all.handles.emplace(*handle, mapping.memory);
  });
  return result;
}

Result release_physical(const Call& call, Handle handle) {
  decltype(Tables::handles)::node_type reference;
  locked([&](Tables& all) { reference = all.handles.extract(handle); });
  const Result result = call(handle);
  if (result != success) locked([&](Tables& all) { all.handles.insert(std::move(reference)); });
  return checked(call, result);
}

Result map(const Call& call, Address address, std::size_t bytes, std::size_t offset, Handle handle,
           std::uint64_t flags) {
  const Result result = checked(call, call(address, bytes, offset, handle, flags));
  if (result != success) return result;
  const StackId stack = capture_stack();
  locked([&](Tables& all) {
    Mapping mapping{{{}, address, bytes, 0, "imported memory", stack}, nullptr};
    if (const auto known = all.handles.find(handle); known != all.handles.end()) {
      mapping.memory = known->second;
      mapping.event.id = Device::id_of(mapping.memory->allocation);
      mapping.event.is_pool = mapping.memory->is_pool ? 1 : 0;
      mapping.event.label.clear();
    }
    Journal().write(mapping.event);
    add_range(mapping.event.is_pool != 0 ? Use::pool : Use::mapping, address, bytes, stack);
    all.mappings.insert_or_assign(address, std::move(mapping));
  });
  return result;
}

Result unmap(const Call& call, Address address, std::size_t bytes) {
  const Result result = checked(call, call(address, bytes));
  if (result != success) return result;
  const StackId stack = capture_stack();
  locked([&](Tables& all) {
    auto each = all.mappings.lower_bound(address);
    for (; each != all.mappings.end() && each->first - address < bytes;
         each = all.mappings.erase(each)) {
      remove_range(Use::mapping, each->first);
      each->second.event.stack = stack;
      Journal().write(journal::Unmapped{std::move(each->second.event)});
    }
  });
  return result;
}

}  // namespace plainfault::layers::cuda
