// Two devices, each like an H100 with little memory.
#include <cstdio>
#include <cstring>

#include "doubles/cuda/driver/call.hpp"

using namespace cuda_double;

namespace {

int index_of(CUdevice ordinal) {
  device_at(ordinal);
  return driver.settings.visible[static_cast<std::size_t>(ordinal)];
}

int attribute_of(CUdevice_attribute attribute, int index) {
#define HAS(name, value) \
  { CU_DEVICE_ATTRIBUTE_##name, value }
  static const std::map<CUdevice_attribute, int>& values =
      *new std::map<CUdevice_attribute, int>{HAS(COMPUTE_CAPABILITY_MAJOR, 9),
                                             HAS(MAX_THREADS_PER_BLOCK, 1024),
                                             HAS(MAX_BLOCK_DIM_X, 1024),
                                             HAS(MAX_BLOCK_DIM_Y, 1024),
                                             HAS(MAX_BLOCK_DIM_Z, 64),
                                             HAS(MAX_GRID_DIM_X, 2147483647),
                                             HAS(MAX_GRID_DIM_Y, 65535),
                                             HAS(MAX_GRID_DIM_Z, 65535),
                                             HAS(MAX_SHARED_MEMORY_PER_BLOCK, 49152),
                                             HAS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 232448),
                                             HAS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 233472),
                                             HAS(TOTAL_CONSTANT_MEMORY, 65536),
                                             HAS(WARP_SIZE, 32),
                                             HAS(MAX_PITCH, 2147483647),
                                             HAS(MAX_REGISTERS_PER_BLOCK, 65536),
                                             HAS(MAX_REGISTERS_PER_MULTIPROCESSOR, 65536),
                                             HAS(MULTIPROCESSOR_COUNT, 132),
                                             HAS(MAX_THREADS_PER_MULTIPROCESSOR, 2048),
                                             HAS(MAX_BLOCKS_PER_MULTIPROCESSOR, 32),
                                             HAS(CLOCK_RATE, 1980000),
                                             HAS(MEMORY_CLOCK_RATE, 2619000),
                                             HAS(GLOBAL_MEMORY_BUS_WIDTH, 5120),
                                             HAS(L2_CACHE_SIZE, 50 << 20),
                                             HAS(TEXTURE_ALIGNMENT, 512),
                                             HAS(CAN_MAP_HOST_MEMORY, 1),
                                             HAS(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 1),
                                             HAS(HOST_REGISTER_SUPPORTED, 1),
                                             HAS(CONCURRENT_KERNELS, 1),
                                             HAS(UNIFIED_ADDRESSING, 1),
                                             HAS(MANAGED_MEMORY, 1),
                                             HAS(CONCURRENT_MANAGED_ACCESS, 1),
                                             HAS(COOPERATIVE_LAUNCH, 1),
                                             HAS(STREAM_PRIORITIES_SUPPORTED, 1),
                                             HAS(MEMORY_POOLS_SUPPORTED, 1),
                                             HAS(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1)};
  require(attribute > 0);
  if (attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID) return index + 1;
  const auto found = values.find(attribute);
  return found != values.end() ? found->second : 0;
}

void give_uuid(CUuuid* uuid, CUdevice device) {
  std::memset(uuid->bytes, 0xD0 + index_of(device), sizeof uuid->bytes);
}

}  // namespace

API(cuDeviceGetCount, init, (int* count), { give(count, driver.settings.visible.size()); })

API(cuDeviceGet, init, (CUdevice * device, int ordinal), {
  device_at(ordinal);
  give(device, ordinal);
})

API(cuDeviceGetName, init, (char* name, int length, CUdevice device), {
  std::snprintf(name, static_cast<std::size_t>(length), "%s double",
                index_of(device) == 0 ? "First" : "Second");
})

API(cuDeviceGetPCIBusId, init, (char* id, int length, CUdevice device), {
  std::snprintf(id, static_cast<std::size_t>(length), "0000:%02x:00.0", index_of(device) + 1);
})

API(cuDeviceGetUuid, init, (CUuuid * uuid, CUdevice device), { give_uuid(uuid, device); })
API(cuDeviceGetUuid_v2, init, (CUuuid * uuid, CUdevice device), { give_uuid(uuid, device); })

API(cuDeviceTotalMem_v2, init, (size_t * bytes, CUdevice device), {
  device_at(device);
  give(bytes, driver.settings.device_bytes);
})

API(cuDeviceGetAttribute, init, (int* value, CUdevice_attribute attribute, CUdevice device),
    { give(value, attribute_of(attribute, index_of(device))); })

API(cuDeviceCanAccessPeer, init, (int* can, CUdevice device, CUdevice peer),
    { give(can, index_of(device) != index_of(peer)); })
