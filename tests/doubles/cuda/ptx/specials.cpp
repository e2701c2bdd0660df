// The special registers. Each block is a cluster of its own.
#include "doubles/cuda/ptx/machine.hpp"

namespace cuda_double::ptx {
namespace {

struct Special {
  std::string_view name;
  Bits (*read)(const Thread&, int axis);
};

#define SPECIAL(name, value)                                                                      \
  {                                                                                               \
    name,                                                                                         \
        []([[maybe_unused]] const Thread& t, [[maybe_unused]] int axis) -> Bits { return value; } \
  }

const Special specials[] = {
    SPECIAL("%tid", t.index(axis)),
    SPECIAL("%ntid", t.grid->shape.block[axis]),
    SPECIAL("%ctaid", t.block->index[axis]),
    SPECIAL("%nctaid", t.grid->shape.grid[axis]),
    SPECIAL("%clusterid", t.block->index[axis]),
    SPECIAL("%nclusterid", t.grid->shape.grid[axis]),
    SPECIAL("%cluster_ctaid", 0),
    SPECIAL("%cluster_nctaid", 1),
    SPECIAL("%cluster_ctarank", 0),
    SPECIAL("%cluster_nctarank", 1),
    SPECIAL("%laneid", t.lane()),
    SPECIAL("%warpid", t.number / 32),
    SPECIAL("%nwarpid", 64),
    SPECIAL("%smid", t.block->index[0] % 132),
    SPECIAL("%nsmid", 132),
    SPECIAL("%lanemask_eq", Bits{1} << t.lane()),
    SPECIAL("%lanemask_lt", low_bits(~Bits{0}, t.lane())),
    SPECIAL("%lanemask_le", low_bits(~Bits{0}, t.lane() + 1)),
    SPECIAL("%lanemask_ge", ~Bits{0} << t.lane()),
    SPECIAL("%lanemask_gt", ~Bits{1} << t.lane()),
    SPECIAL("%clock", 100 * t.grid->loops),
    SPECIAL("%clock64", 100 * t.grid->loops),
    SPECIAL("%globaltimer", 50 * t.grid->loops),
    SPECIAL("%dynamic_smem_size", t.grid->shape.shared_bytes),
    SPECIAL("%total_smem_size", t.block->shared.size()),
};

}  // namespace

int special_named(std::string_view name) {
  const std::size_t dot = name.find('.');
  const int axis = dot == std::string_view::npos ? 0 : name.back() - 'x';
  for (const Special& special : specials) {
    if (special.name == name.substr(0, dot) && axis >= 0 && axis < 3) {
      return static_cast<int>(&special - specials) * 3 + axis;
    }
  }
  return -1;
}

Bits special_value(const Thread& thread, std::size_t index) {
  return specials[index / 3].read(thread, static_cast<int>(index % 3));
}

}  // namespace cuda_double::ptx
