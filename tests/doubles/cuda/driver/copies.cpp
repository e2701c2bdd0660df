// Copies and sets. Each waits only where the documentation says that it must.
#include <algorithm>
#include <cstring>

#include "doubles/cuda/driver/call.hpp"

using namespace cuda_double;

namespace {

enum class Side { host, device, either };
enum class Mode { async, sync };

struct End {
  CUdeviceptr address;
  Side side;
  std::size_t pitch = 0;
};

End host(const void* pointer) { return {reinterpret_cast<CUdeviceptr>(pointer), Side::host}; }
End device(CUdeviceptr address) { return {address, Side::device}; }
End either(CUdeviceptr address) { return {address, Side::either}; }

enum class Memory { pageable, pinned, device };

Memory check(const CUstream_st& stream, End end, std::size_t bytes) {
  require(end.address != 0);
  const auto* found = find_block(end.address);
  if (found == nullptr && end.side != Side::device) return Memory::pageable;
  require(reachable(stream.context, end.address, bytes));
  const Block::Kind kind = found->second.kind;
  return kind == Block::pinned || kind == Block::registered ? Memory::pinned : Memory::device;
}

void copy(CUstream handle, Mode mode, End to, End from, std::size_t width, std::size_t rows = 1) {
  CUstream_st& stream = resolve(handle);
  if (width == 0 || rows == 0) return;
  const std::size_t read = from.pitch * (rows - 1) + width;
  const Memory target = check(stream, to, to.pitch * (rows - 1) + width);
  const Memory source = check(stream, from, read);
  const bool waits = target == Memory::pageable ||
                     (mode == Mode::sync && (target == Memory::pinned || source == Memory::pinned));
  if (mode == Mode::sync) refuse_captured(stream);
  std::shared_ptr<std::string> staged;
  if (source == Memory::pageable && !stream.capture) {
    if (mode == Mode::sync) wait_for(stream.end());
    staged = std::make_shared<std::string>(reinterpret_cast<const char*>(from.address), read);
    from.address = reinterpret_cast<CUdeviceptr>(staged->data());
  }
  Work work = {Work::copy};
  work.action = [to, from, width, rows, staged] {
    for (std::size_t row = 0; row < rows; ++row) {
      std::memmove(reinterpret_cast<void*>(to.address + row * to.pitch),
                   reinterpret_cast<void*>(from.address + row * from.pitch), width);
    }
  };
  submit(stream, std::move(work));
  if (waits && !stream.capture) wait_for(stream.end());
}

void copy_rows(CUstream stream, Mode mode, const CUDA_MEMCPY2D& rows) {
  const auto end = [&](CUmemorytype type, const void* pointer, CUdeviceptr address,
                       std::size_t pitch, std::size_t x, std::size_t y) {
    require(type != CU_MEMORYTYPE_ARRAY, CUDA_ERROR_NOT_SUPPORTED);
    require(rows.Height <= 1 || pitch >= x + rows.WidthInBytes);
    const End start = type == CU_MEMORYTYPE_HOST     ? host(pointer)
                      : type == CU_MEMORYTYPE_DEVICE ? device(address)
                                                     : either(address);
    return End{start.address + y * pitch + x, start.side, pitch};
  };
  copy(stream, mode,
       end(rows.dstMemoryType, rows.dstHost, rows.dstDevice, rows.dstPitch, rows.dstXInBytes,
           rows.dstY),
       end(rows.srcMemoryType, rows.srcHost, rows.srcDevice, rows.srcPitch, rows.srcXInBytes,
           rows.srcY),
       rows.WidthInBytes, rows.Height);
}

template <class Value>
void set(CUstream handle, CUdeviceptr address, Value value, std::size_t count) {
  CUstream_st& stream = resolve(handle);
  if (count == 0) return;
  require(address % sizeof value == 0 && reachable(stream.context, address, count * sizeof value));
  Work work = {Work::set};
  work.action = [=] { std::fill_n(reinterpret_cast<Value*>(address), count, value); };
  submit(stream, std::move(work));
}

}  // namespace

#define COPY(name, async_name, To, to_end, From, from_end)                              \
  DEFAULT_STREAM_API(name, (To to, From from, size_t bytes),                            \
                     { copy(nullptr, Mode::sync, to_end(to), from_end(from), bytes); }) \
  STREAM_API(async_name, (To to, From from, size_t bytes, CUstream stream),             \
             { copy(stream, Mode::async, to_end(to), from_end(from), bytes); })

#define SET(name, async_name, Value)                                                        \
  DEFAULT_STREAM_API(name, (CUdeviceptr address, Value value, size_t count),                \
                     { set(nullptr, address, value, count); })                              \
  STREAM_API(async_name, (CUdeviceptr address, Value value, size_t count, CUstream stream), \
             { set(stream, address, value, count); })

COPY(cuMemcpy, cuMemcpyAsync, CUdeviceptr, either, CUdeviceptr, either)
COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, CUdeviceptr, device, const void*, host)
COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, void*, host, CUdeviceptr, device)
COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, CUdeviceptr, device, CUdeviceptr, device)
SET(cuMemsetD8_v2, cuMemsetD8Async, unsigned char)
SET(cuMemsetD16_v2, cuMemsetD16Async, unsigned short)
SET(cuMemsetD32_v2, cuMemsetD32Async, unsigned)

DEFAULT_STREAM_API(cuMemcpyPeer,
                   (CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t bytes),
                   { copy(nullptr, Mode::sync, device(to), device(from), bytes); })
STREAM_API(cuMemcpyPeerAsync,
           (CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t bytes, CUstream stream),
           { copy(stream, Mode::async, device(to), device(from), bytes); })
DEFAULT_STREAM_API(cuMemcpy2D_v2, (const CUDA_MEMCPY2D* rows),
                   { copy_rows(nullptr, Mode::sync, *rows); })
DEFAULT_STREAM_API(cuMemcpy2DUnaligned_v2, (const CUDA_MEMCPY2D* rows),
                   { copy_rows(nullptr, Mode::sync, *rows); })
STREAM_API(cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D* rows, CUstream stream),
           { copy_rows(stream, Mode::async, *rows); })
