// Physical memory lives until it has neither a handle nor a mapping. Its contents are a mapping's.
#include <sys/mman.h>

#include "doubles/cuda/driver/call.hpp"

using namespace cuda_double;

namespace {

constexpr std::size_t granule = 2 << 20;

Physical& physical_at(CUmemGenericAllocationHandle handle) {
  const auto found = driver.physical.live.find(reinterpret_cast<void*>(handle));
  require(found != driver.physical.live.end());
  return *found->second;
}

Physical& held(CUmemGenericAllocationHandle handle) {
  require(physical_at(handle).references > 0);
  return physical_at(handle);
}

bool on_device(const CUmemAllocationProp& properties) {
  return properties.location.type == CU_MEM_LOCATION_TYPE_DEVICE;
}

void free_if_unused(Physical& physical) {
  if (physical.references + physical.mappings > 0) return;
  if (on_device(physical.properties))
    device_at(physical.properties.location.id).used -= physical.bytes;
  driver.physical.remove(&physical);
}

/// The starts of the whole mappings that make up a range.
std::vector<CUdeviceptr> mappings(CUdeviceptr address, std::size_t bytes) {
  std::vector<CUdeviceptr> starts;
  const CUdeviceptr end = address + bytes;
  while (address < end) {
    const auto found = driver.blocks.find(address);
    require(found != driver.blocks.end() && found->second.kind == Block::mapped);
    starts.push_back(address);
    address += found->second.bytes;
  }
  require(address == end && bytes != 0);
  return starts;
}

bool unused(CUdeviceptr address, std::size_t bytes) {
  const auto next = driver.blocks.lower_bound(address);
  return find_block(address) == nullptr &&
         (next == driver.blocks.end() || next->first >= address + bytes);
}

}  // namespace

API(cuMemGetAllocationGranularity, init,
    (size_t * out, const CUmemAllocationProp*, CUmemAllocationGranularity_flags),
    { give(out, granule); })

API(cuMemAddressReserve, init,
    (CUdeviceptr * out, size_t bytes, size_t, CUdeviceptr, unsigned long long flags), {
      require(out != nullptr && bytes != 0 && bytes % granule == 0 && flags == 0);
      void* memory = mmap(nullptr, bytes + granule, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      require(memory != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
      *out = round_up(reinterpret_cast<CUdeviceptr>(memory), granule);
      driver.reservations[*out] = bytes;
    })

API(cuMemAddressFree, init, (CUdeviceptr address, size_t bytes), {
  const auto found = driver.reservations.find(address);
  require(found != driver.reservations.end() && found->second == bytes && unused(address, bytes));
  munmap(reinterpret_cast<void*>(address), bytes);
  driver.reservations.erase(found);
})

API(cuMemCreate, init,
    (CUmemGenericAllocationHandle * out, size_t bytes, const CUmemAllocationProp* properties,
     unsigned long long flags),
    {
      require(out != nullptr && bytes != 0 && bytes % granule == 0 && flags == 0);
      require((properties->requestedHandleTypes & CU_MEM_HANDLE_TYPE_FABRIC) == 0,
              CUDA_ERROR_NOT_SUPPORTED);
      if (on_device(*properties)) {
        device_at(properties->location.id);
        charge(properties->location.id, bytes);
      }
      *out =
          reinterpret_cast<CUmemGenericAllocationHandle>(driver.physical.add({*properties, bytes}));
    })

API(cuMemRelease, init, (CUmemGenericAllocationHandle handle), {
  --held(handle).references;
  free_if_unused(physical_at(handle));
})

API(cuMemMap, init,
    (CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
     unsigned long long flags),
    {
      Physical& physical = held(handle);
      auto reservation = driver.reservations.upper_bound(address);
      require(reservation != driver.reservations.begin());
      --reservation;
      require(address + bytes <= reservation->first + reservation->second);
      require(address % granule == 0 && flags == 0 && unused(address, bytes));
      require(offset == 0 && bytes == physical.bytes, CUDA_ERROR_NOT_SUPPORTED);
      Block block = {Block::mapped, bytes, nullptr, physical.properties.location.id};
      block.physical = handle;
      add_block(block, address);
      ++physical.mappings;
    })

API(cuMemUnmap, init, (CUdeviceptr address, size_t bytes), {
  for (const CUdeviceptr start : mappings(address, bytes)) {
    Physical& physical = physical_at(driver.blocks.at(start).physical);
    remove_block(start);
    --physical.mappings;
    free_if_unused(physical);
  }
})

API(cuMemSetAccess, init,
    (CUdeviceptr address, size_t bytes, const CUmemAccessDesc* access, size_t count), {
      require(access != nullptr && count > 0);
      for (const CUdeviceptr start : mappings(address, bytes)) {
        driver.blocks.at(start).flags = access->flags;
      }
    })

API(cuMemRetainAllocationHandle, init, (CUmemGenericAllocationHandle * out, void* pointer), {
  const auto* found = find_block(reinterpret_cast<CUdeviceptr>(pointer));
  require(found != nullptr && found->second.kind == Block::mapped);
  give(out, found->second.physical);
  ++physical_at(*out).references;
})

API(cuMemGetAllocationPropertiesFromHandle, init,
    (CUmemAllocationProp * out, CUmemGenericAllocationHandle handle),
    { give(out, held(handle).properties); })
