// Plain, pitched, managed and pinned memory. All of it is the host's, in fact.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "doubles/cuda/driver/call.hpp"

using namespace cuda_double;

namespace {

constexpr std::size_t alignment = 512;
constexpr std::size_t arena_bytes = std::size_t{256} << 30;

CUdeviceptr map(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(memory != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
  return reinterpret_cast<CUdeviceptr>(memory);
}

/// The arena's free ranges, from the end of each to its start.
std::map<CUdeviceptr, CUdeviceptr>& holes() {
  static auto& ranges = *[] {
    const CUdeviceptr start = round_up(map(arena_bytes + page_bytes), page_bytes);
    return new std::map<CUdeviceptr, CUdeviceptr>{{start + arena_bytes, start}};
  }();
  return ranges;
}

// The lowest hole that fits, so that a freed address soon comes back.
CUdeviceptr take(std::size_t bytes) {
  const auto hole = std::find_if(holes().begin(), holes().end(), [&](const auto& range) {
    return range.first - range.second >= bytes;
  });
  require(hole != holes().end(), CUDA_ERROR_OUT_OF_MEMORY);
  const CUdeviceptr address = hole->second;
  if ((hole->second += bytes) == hole->first) holes().erase(hole);
  return address;
}

void put_back(CUdeviceptr start, CUdeviceptr end) {
  if (const auto before = holes().find(start); before != holes().end()) {
    start = before->second;
    holes().erase(before);
  }
  if (const auto after = holes().upper_bound(end); after != holes().end() && after->second == end) {
    after->second = start;
  } else {
    holes().emplace(end, start);
  }
}

CUdeviceptr allocate(Block::Kind kind, std::size_t bytes, unsigned flags = 0) {
  unsafe_during_capture();
  require(bytes != 0);
  require(bytes < arena_bytes, CUDA_ERROR_OUT_OF_MEMORY);
  CUctx_st& context = current();
  if (kind == Block::plain) charge(context.device, round_up(bytes, alignment));
  return add_block({kind, bytes, &context, context.device, flags});
}

void* allocate_pinned(std::size_t bytes, unsigned flags) {
  require(flags < 8);
  return bytes == 0 ? nullptr : reinterpret_cast<void*>(allocate(Block::pinned, bytes, flags));
}

// A free waits for the device, so it may be the first call to meet a sticky error.
void free_block(CUdeviceptr address, std::initializer_list<Block::Kind> kinds, CUresult otherwise) {
  unsafe_during_capture();
  const auto owner = [&] {
    const auto found = driver.blocks.find(address);
    require(found != driver.blocks.end() && found->second.freed_on == nullptr &&
                std::count(kinds.begin(), kinds.end(), found->second.kind) != 0,
            otherwise);
    return found->second.context;
  };
  if (CUcontext context = owner(); context != nullptr) {
    wait_for(usable(context));
    owner();
  }
  remove_block(address);
}

bool on_host(const Block& block) {
  return block.kind == Block::pinned || block.kind == Block::registered;
}

const Block& host_block(void* pointer) {
  const auto* found = find_block(reinterpret_cast<CUdeviceptr>(pointer));
  require(found != nullptr && on_host(found->second));
  return found->second;
}

void register_host(void* pointer, std::size_t bytes, unsigned flags) {
  unsafe_during_capture();
  const auto address = reinterpret_cast<CUdeviceptr>(pointer);
  require(pointer != nullptr && bytes != 0 && flags < 16);
  const auto next = driver.blocks.lower_bound(address);
  require(find_block(address) == nullptr &&
              (next == driver.blocks.end() || next->first >= address + bytes),
          CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  add_block({Block::registered, bytes, &current(), current().device, flags}, address);
}

// An unknown pointer has the null value of each attribute.
void give_attribute(void* out, CUpointer_attribute attribute, CUdeviceptr address) {
  const auto* found = find_block(address);
  const Block block = found != nullptr ? found->second : Block{Block::plain, 0, nullptr, -2};
  const auto store = [&](auto value) {
    std::memcpy(out, &value, sizeof value);  // NOLINT(bugprone-sizeof-expression)
  };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return store(block.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      if (found == nullptr) return store(0U);
      return store(on_host(block) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return store(found != nullptr ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return store(on_host(block) || block.kind == Block::managed ? address : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return store(static_cast<unsigned>(block.kind == Block::managed));
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return store(block.device);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return store(block.id);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return store(found != nullptr ? found->first : 0);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return store(block.bytes);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return store(block.pool);
    default:
      throw CUDA_ERROR_NOT_SUPPORTED;
  }
}

}  // namespace

void cuda_double::charge(int device, std::size_t bytes) {
  std::size_t& used = driver.devices[device].used;
  require(bytes <= driver.settings.device_bytes - used, CUDA_ERROR_OUT_OF_MEMORY);
  used += bytes;
}

CUdeviceptr cuda_double::add_block(Block block, CUdeviceptr address) {
  if (address == 0) {
    address =
        block.kind == Block::pinned ? map(block.bytes) : take(round_up(block.bytes, alignment));
    // New memory is not zero.
    std::memset(reinterpret_cast<void*>(address), 0xA5, std::min<std::size_t>(block.bytes, 4096));
  }
  block.id = ++driver.last_id;
  driver.blocks.emplace(address, block);
  return address;
}

void cuda_double::remove_block(CUdeviceptr address) {
  const Block block = driver.blocks.extract(address).mapped();
  const std::size_t bytes = round_up(block.bytes, alignment);
  if (block.kind == Block::plain) driver.devices[block.device].used -= bytes;
  if (block.kind == Block::pooled) block.pool->used -= block.bytes;
  if (block.kind == Block::pinned) {
    munmap(reinterpret_cast<void*>(address), block.bytes);
  } else if (block.kind != Block::registered && block.kind != Block::mapped) {
    put_back(address, address + bytes);
  }
}

std::pair<const CUdeviceptr, Block>* cuda_double::find_block(CUdeviceptr address,
                                                             std::size_t bytes) {
  auto found = driver.blocks.upper_bound(address);
  if (found == driver.blocks.begin()) return nullptr;
  --found;
  const std::size_t offset = address - found->first;
  return offset < found->second.bytes && bytes <= found->second.bytes - offset ? &*found : nullptr;
}

bool cuda_double::reachable(CUcontext context, CUdeviceptr address, std::size_t bytes) {
  const auto* found = find_block(address);
  if (found == nullptr) return false;
  const auto& [start, block] = *found;
  if (block.kind == Block::mapped && block.flags == CU_MEM_ACCESS_FLAGS_PROT_NONE) return false;
  if (block.kind == Block::registered && block.context != context &&
      (block.flags & CU_MEMHOSTREGISTER_PORTABLE) == 0) {
    return false;
  }
  const std::size_t here = start + block.bytes - address;
  return bytes <= here ||
         (block.kind == Block::mapped && reachable(context, address + here, bytes - here));
}

API(cuMemGetInfo_v2, context, (size_t * free, size_t* total), {
  unsafe_during_capture();
  give_if_asked(free, driver.settings.device_bytes - driver.devices[current().device].used);
  give_if_asked(total, driver.settings.device_bytes);
})

API(cuMemAlloc_v2, context, (CUdeviceptr * address, size_t bytes), {
  require(address != nullptr);
  *address = allocate(Block::plain, bytes);
})

API(cuMemAllocPitch_v2, context,
    (CUdeviceptr * address, size_t* pitch, size_t width, size_t height, unsigned element), {
      require(address != nullptr && pitch != nullptr);
      require(element == 4 || element == 8 || element == 16);
      require(width < (1ULL << 31) && height < (1ULL << 31), CUDA_ERROR_OUT_OF_MEMORY);
      *address = allocate(Block::plain, round_up(width, alignment) * height);
      *pitch = round_up(width, alignment);
    })

// It may be larger than the device, and takes none of its memory until a kernel touches it.
API(cuMemAllocManaged, context, (CUdeviceptr * address, size_t bytes, unsigned flags), {
  require(address != nullptr && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
  *address = allocate(Block::managed, bytes);
})

API(cuMemFree_v2, context, (CUdeviceptr address), {
  if (address == 0) return;
  free_block(address, {Block::plain, Block::managed, Block::pooled, Block::uncharged},
             CUDA_ERROR_INVALID_VALUE);
})

API(cuMemGetAddressRange_v2, context, (CUdeviceptr * start, size_t* bytes, CUdeviceptr address), {
  const auto* found = find_block(address);
  require(found != nullptr, CUDA_ERROR_NOT_FOUND);
  give_if_asked(start, found->first);
  give_if_asked(bytes, found->second.bytes);
})

API(cuMemAllocHost_v2, context, (void** pointer, size_t bytes),
    { give(pointer, allocate_pinned(bytes, 0)); })
API(cuMemHostAlloc, context, (void** pointer, size_t bytes, unsigned flags),
    { give(pointer, allocate_pinned(bytes, flags)); })

API(cuMemFreeHost, context, (void* pointer), {
  if (pointer == nullptr) return;
  free_block(reinterpret_cast<CUdeviceptr>(pointer), {Block::pinned}, CUDA_ERROR_INVALID_VALUE);
})

API(cuMemHostRegister, context, (void* pointer, size_t bytes, unsigned flags),
    { register_host(pointer, bytes, flags); })
API(cuMemHostRegister_v2, context, (void* pointer, size_t bytes, unsigned flags),
    { register_host(pointer, bytes, flags); })

API(cuMemHostUnregister, context, (void* pointer), {
  free_block(reinterpret_cast<CUdeviceptr>(pointer), {Block::registered},
             CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
})

API(cuMemHostGetDevicePointer_v2, context, (CUdeviceptr * address, void* pointer, unsigned flags), {
  host_block(pointer);
  require(flags == 0 && reachable(&current(), reinterpret_cast<CUdeviceptr>(pointer), 1));
  give(address, reinterpret_cast<CUdeviceptr>(pointer));
})

API(cuMemHostGetFlags, context, (unsigned* flags, void* pointer),
    { give(flags, host_block(pointer).flags); })

API(cuPointerGetAttribute, init, (void* out, CUpointer_attribute attribute, CUdeviceptr address), {
  require(find_block(address) != nullptr);
  give_attribute(out, attribute, address);
})

API(cuPointerGetAttributes, init,
    (unsigned count, CUpointer_attribute* attributes, void** out, CUdeviceptr address), {
      for (unsigned i = 0; i < count; ++i) give_attribute(out[i], attributes[i], address);
    })
