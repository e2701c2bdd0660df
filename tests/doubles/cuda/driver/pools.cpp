// Stream-ordered memory. A pool keeps what is freed until the next wait.
#include <algorithm>

#include "doubles/cuda/driver/call.hpp"

using namespace cuda_double;

namespace {

constexpr std::size_t granule = 2 << 20;

CUmemPoolHandle_st& pool_at(CUmemoryPool handle) {
  require(driver.pools.live.count(handle) != 0 && !handle->destroyed);
  return *handle;
}

void trim(CUmemPoolHandle_st& pool, cuuint64_t keep) {
  keep = round_up(std::max(std::min(keep, pool.reserved), pool.used), granule);
  driver.devices[pool.device].used -= pool.reserved - keep;
  pool.reserved = keep;
}

// A stream may at once use again what it has freed, though the free has not run.
CUdeviceptr reuse(CUstream_st& stream, const CUmemPoolHandle_st& pool, std::size_t bytes) {
  for (const Work& work : stream.pending) {
    auto* found = work.kind == Work::release ? find_block(work.address) : nullptr;
    if (found == nullptr) continue;
    if (Block& block = found->second;
        block.freed_on == &stream && block.pool == &pool && block.bytes == bytes) {
      block.freed_on = nullptr;
      block.id = ++driver.last_id;
      return found->first;
    }
  }
  return 0;
}

CUdeviceptr allocate(CUstream_st& stream, CUmemPoolHandle_st& pool, std::size_t bytes) {
  if (bytes == 0) return 0;
  require(bytes <= driver.settings.device_bytes, CUDA_ERROR_OUT_OF_MEMORY);
  if (stream.capture) {
    capture_node(stream, CU_GRAPH_NODE_TYPE_MEM_ALLOC);
    return add_block({Block::uncharged, bytes, nullptr, pool.device});
  }
  if (const CUdeviceptr address = reuse(stream, pool, bytes)) return address;
  const cuuint64_t reserved =
      std::max<cuuint64_t>(round_up(pool.used + bytes, granule), pool.reserved);
  require(pool.most == 0 || reserved <= pool.most, CUDA_ERROR_OUT_OF_MEMORY);
  charge(pool.device, reserved - pool.reserved);
  pool.most_reserved = std::max(pool.most_reserved, pool.reserved = reserved);
  pool.most_used = std::max(pool.most_used, pool.used += bytes);
  return add_block({Block::pooled, bytes, nullptr, pool.device, 0, &pool});
}

void free_in_order(CUdeviceptr address, CUstream_st& stream) {
  if (address == 0) return;
  const auto found = driver.blocks.find(address);
  require(found != driver.blocks.end());
  Block& block = found->second;
  require(block.freed_on == nullptr && (block.kind == Block::pooled || block.kind == Block::plain ||
                                        block.kind == Block::uncharged));
  if (stream.capture) {
    require(block.kind == Block::uncharged);
    capture_node(stream, CU_GRAPH_NODE_TYPE_MEM_FREE);
  } else if (stream.pending.empty()) {
    remove_block(address);
  } else {
    block.freed_on = &stream;
    Work work = {Work::release};
    work.address = address;
    work.action = [address, id = block.id] {
      const auto* now = find_block(address);
      if (now != nullptr && now->second.id == id) remove_block(address);
    };
    submit(stream, std::move(work));
  }
}

cuuint64_t* counter(CUmemPoolHandle_st& pool, CUmemPool_attribute attribute) {
  switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
      return &pool.threshold;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
      return &pool.reserved;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
      return &pool.most_reserved;
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
      return &pool.used;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
      return &pool.most_used;
    default:
      return nullptr;
  }
}

}  // namespace

void cuda_double::trim_pools() {
  for (const auto& [handle, pool] : driver.pools.live) trim(*pool, pool->threshold);
}

STREAM_API(cuMemAllocAsync, (CUdeviceptr * address, size_t bytes, CUstream handle), {
  CUstream_st& stream = resolve(handle);
  give(address, allocate(stream, *driver.devices[stream.context->device].pool, bytes));
})

STREAM_API(cuMemAllocFromPoolAsync,
           (CUdeviceptr * address, size_t bytes, CUmemoryPool pool, CUstream stream),
           { give(address, allocate(resolve(stream), pool_at(pool), bytes)); })

STREAM_API(cuMemFreeAsync, (CUdeviceptr address, CUstream stream),
           { free_in_order(address, resolve(stream)); })

API(cuDeviceGetDefaultMemPool, init, (CUmemoryPool * pool, CUdevice device),
    { give(pool, device_at(device).default_pool); })
API(cuDeviceGetMemPool, init, (CUmemoryPool * pool, CUdevice device),
    { give(pool, device_at(device).pool); })

API(cuDeviceSetMemPool, init, (CUdevice device, CUmemoryPool pool), {
  require(pool_at(pool).device == device);
  device_at(device).pool = pool;
})

API(cuMemPoolCreate, init, (CUmemoryPool * out, const CUmemPoolProps* properties), {
  require(properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE, CUDA_ERROR_NOT_SUPPORTED);
  device_at(properties->location.id);
  give(out, driver.pools.add({properties->location.id, properties->maxSize}));
})

// Its allocations stay until they are freed.
API(cuMemPoolDestroy, init, (CUmemoryPool pool), {
  Device& device = driver.devices[pool_at(pool).device];
  require(pool != device.default_pool);
  if (device.pool == pool) device.pool = device.default_pool;
  pool->destroyed = true;
  trim(*pool, pool->threshold = 0);
})

API(cuMemPoolTrimTo, init, (CUmemoryPool pool, size_t keep), { trim(pool_at(pool), keep); })
API(cuMemPoolSetAccess, init, (CUmemoryPool pool, const CUmemAccessDesc*, size_t),
    { pool_at(pool); })

API(cuMemPoolGetAttribute, init, (CUmemoryPool pool, CUmemPool_attribute attribute, void* out), {
  const cuuint64_t* value = counter(pool_at(pool), attribute);
  value != nullptr ? give(static_cast<cuuint64_t*>(out), *value) : give(static_cast<int*>(out), 1);
})

API(cuMemPoolSetAttribute, init, (CUmemoryPool pool, CUmemPool_attribute attribute, void* in), {
  cuuint64_t* value = counter(pool_at(pool), attribute);
  require(value != &pool->used && value != &pool->reserved);
  if (value != nullptr) *value = *static_cast<cuuint64_t*>(in);
})
