// Lists the conformance kernels that were compiled as C.
#include "backend/cpu/kernels.hpp"
#include "conformance/backend.hpp"
#include "conformance/thread_group.hpp"

#define HAS_BOOLS 1
#define HAS_STRINGS 1
#define HAS_SHAPES 1
#define HAS_DOUBLES 1

extern "C" {

void wait_for_group() { plainfault::conformance::ThreadGroup::barrier(); }

using Entry = void(void* bytes, std::uint32_t tag, std::uint64_t thread, const std::int64_t* ints,
                   const float* floats, float* result);
#define KERNEL_NAME(name) Entry c_plain_##name, c_fast_math_##name, c_no_reporting_##name;
#include "conformance/kernel_names.inc"
#undef KERNEL_NAME
}

namespace plainfault::conformance {
namespace {

template <Entry* entry>
void call(Channel faults, const std::int64_t* ints, const float* floats, float* result) {
  entry(faults.bytes, faults.tag, faults.thread, ints, floats, result);
}

}  // namespace

Kernels c_kernels(Build build) {
#define KERNEL_NAME(name)                                         \
  {#name, build == Build::plain       ? &call<c_plain_##name>     \
          : build == Build::fast_math ? &call<c_fast_math_##name> \
                                      : &call<c_no_reporting_##name>},
  return {
#include "conformance/kernel_names.inc"
  };
}

}  // namespace plainfault::conformance
