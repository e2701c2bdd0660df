// A kernel gives TMA only coordinates, which it keeps inside the map. So the map is what is
// checked.
#include "memory/saturate.hpp"
#include "watch/layer/cuda/checked/ranges.hpp"
#include "watch/layer/cuda/handlers.hpp"
#include "watch/layer/journal.hpp"

namespace plainfault::layers::cuda {
namespace {

/// By CUtensorMapDataType. The rest are packed.
constexpr std::uint8_t element_bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

void check(int type, unsigned rank, Address address, const std::uint64_t* sizes,
           const std::uint64_t* strides) {
  // Ragged batches give a map sizes like this on purpose, with strides that wrap round.
  constexpr std::uint64_t made_up = std::uint64_t{1} << 30;
  const std::optional<Range> range = range_of(address);
  bool is_known = range && static_cast<unsigned>(type) < std::size(element_bytes);
  std::uint64_t bytes = is_known ? sizes[0] * element_bytes[type] : 0;
  for (unsigned axis = 0; is_known && axis < rank; ++axis) {
    is_known = sizes[axis] < made_up;
    std::uint64_t reach = 0;
    if (axis != 0 && __builtin_mul_overflow(sizes[axis] - 1, strides[axis - 1], &reach))
      reach = UINT64_MAX;
    bytes = memory::plus(bytes, reach);
  }
  if (!is_known || !range) {
    return Journal().write(
        journal::Gap{{}, "some tensor maps are in no live allocation, packed or ragged"});
  }
  if (bytes <= range->bytes - (address - range->start)) return;
  journal::BadAccess event;
  event.kernel = "cuTensorMapEncodeTiled";
  event.buffer = "a tensor map's allocation";
  event.element_size = 0;
  event.size = range->bytes;
  event.offset = static_cast<std::int64_t>(address - range->start);
  event.bytes = bytes;
  event.source = "a map of " + std::to_string(bytes) + " bytes, all of which TMA may read or write";
  event.count = 1;
  event.thread_is_known = 0;
  event.launched = capture_stack();
  event.allocated = range->stack;
  Journal().write(event);
}

}  // namespace

Result encode_tensor_map(const Call& call, Word map, int type, unsigned rank, Address address,
                         const std::uint64_t* sizes, const std::uint64_t* strides, PF_WORDS) {
  const Result result = call(map, type, rank, address, sizes, strides, a, b, c, d, e, f);
  if (result == success && checks_ptx())
    if_heap_allows([&] { check(type, rank, address, sizes, strides); });
  return result;
}

}  // namespace plainfault::layers::cuda
