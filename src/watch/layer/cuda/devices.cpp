#include "watch/layer/cuda/devices.hpp"

#include <map>

#include "memory/saturate.hpp"
#include "watch/layer/cuda/allocations.hpp"
#include "watch/layer/cuda/handlers.hpp"

namespace plainfault::layers::cuda {
namespace {

struct Devices {
  std::mutex mutex;
  std::map<Place, Device> by_place;
  std::map<Handle, Place> pools;
};

std::optional<DeviceProfile> profile_of(Place place) {
  DeviceProfile profile;
  profile.source = "the CUDA driver";
  if (place < 0) {
    profile.name = place == pinned ? "CUDA's pinned host memory" : "CUDA's managed memory";
    return profile;
  }
  char name[256] = "";
  std::size_t total = 0;
  if (driver().cuDeviceGetName(name, sizeof name - 1, place) != success ||
      driver().cuDeviceTotalMem_v2(&total, place) != success)
    return std::nullopt;
  profile.name = name + (" (cuda:" + std::to_string(place) + ')');
  profile.limits.total_bytes = total;
  return profile;
}

void note_pool(Handle pool, Place place) {
  if_heap_allows([&] {
    Devices& all = per_process<Devices>();
    const std::lock_guard lock(all.mutex);
    all.pools[pool] = place;
  });
}

}  // namespace

Device* device_at(Place place) noexcept {
  if (place == nowhere) return nullptr;
  Devices& all = per_process<Devices>();
  std::unique_lock lock(all.mutex);
  if (const auto known = all.by_place.find(place); known != all.by_place.end())
    return &known->second;
  lock.unlock();
  Device* device = nullptr;
  if_heap_allows([&] {
    std::optional<DeviceProfile> profile = profile_of(place);
    if (!profile) return;
    lock.lock();
    // Managed memory may be larger than any device, so a smaller one would not refuse it.
    device = &all.by_place.try_emplace(place, std::move(*profile), /*capped=*/place >= 0, false)
                  .first->second;
  });
  return device;
}

Place current_place() noexcept {
  Place place = nowhere;
  return driver().cuCtxGetDevice(&place) == success ? place : nowhere;
}

Place place_of(const MemoryProperties& properties) noexcept {
  if (properties.type == MemoryProperties::managed) return managed;
  if (properties.place != MemoryProperties::on_device) return pinned;
  return std::max(properties.device, nowhere);
}

Place place_of_stream(Handle stream) noexcept {
  const Handle context = context_of(stream);
  if (context == 0 || context == current_context()) return current_place();
  const OwnCalls calls(context);
  return current_place();
}

Place place_of_pool(Handle pool) noexcept {
  Devices& all = per_process<Devices>();
  const std::lock_guard lock(all.mutex);
  const auto known = all.pools.find(pool);
  return known != all.pools.end() ? known->second : nowhere;
}

std::optional<std::uint64_t> free_at(Place place) noexcept {
  if (place < 0 || place != current_place()) return std::nullopt;
  const OwnCalls calls(current_context());
  std::size_t free = 0;
  std::size_t total = 0;
  if (driver().cuMemGetInfo_v2(&free, &total) != success) return std::nullopt;
  return free;
}

Result total_memory(const Call& call, std::size_t* bytes, int device) {
  const Result result = call(bytes, device);
  if (result == success) lower(*bytes, shown_limits().total_bytes);
  return result;
}

Result memory_info(const Call& call, std::size_t* free, std::size_t* total) {
  const Result result = checked(call, call(free, total));
  const std::uint64_t limit = shown_limits().total_bytes;
  if (result != success || limit == 0) return result;
  if (total != nullptr) lower(*total, limit);
  free_ended_allocations();
  if (Device* device = free != nullptr ? device_at(current_place()) : nullptr)
    *free = std::min<std::uint64_t>(*free, memory::minus(limit, device->held_bytes()));
  return result;
}

Result create_pool(const Call& call, Handle* pool, const MemoryProperties* properties) {
  const Result result = call(pool, properties);
  if (result == success) note_pool(*pool, place_of(*properties));
  return result;
}

Result pool_of_device(const Call& call, Handle* pool, int device) {
  const Result result = call(pool, device);
  if (result == success && place_of_pool(*pool) == nowhere) note_pool(*pool, device);
  return result;
}

}  // namespace plainfault::layers::cuda
