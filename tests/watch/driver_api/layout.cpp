// Holds the front's own declarations of CUDA's types, numbers and functions to NVIDIA's header.
#define __CUDA_API_VERSION_INTERNAL  // NOLINT(bugprone-reserved-identifier): every variant.
#include <cuda.h>

#include "watch/layer/cuda/hook_list.hpp"

namespace plainfault::layers::cuda {

#define SAME_PLACE(Ours, ours, Theirs, theirs) \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs))

static_assert(sizeof(LaunchAttribute) == sizeof(CUlaunchAttribute));
SAME_PLACE(LaunchAttribute, value, CUlaunchAttribute, value.programmaticStreamSerializationAllowed);
static_assert(LaunchAttribute::overlaps_previous ==
              CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);

static_assert(sizeof(LaunchConfig) == sizeof(CUlaunchConfig));
SAME_PLACE(LaunchConfig, sizes.block, CUlaunchConfig, blockDimX);
SAME_PLACE(LaunchConfig, sizes.shared_bytes, CUlaunchConfig, sharedMemBytes);
SAME_PLACE(LaunchConfig, stream, CUlaunchConfig, hStream);
SAME_PLACE(LaunchConfig, attributes, CUlaunchConfig, attrs);
SAME_PLACE(LaunchConfig, attribute_count, CUlaunchConfig, numAttrs);

static_assert(sizeof(KernelNode) == sizeof(CUDA_KERNEL_NODE_PARAMS_v2));
SAME_PLACE(KernelNode, sizes.grid, CUDA_KERNEL_NODE_PARAMS_v2, gridDimX);
SAME_PLACE(KernelNode, arguments, CUDA_KERNEL_NODE_PARAMS_v2, kernelParams);
SAME_PLACE(KernelNode, extra, CUDA_KERNEL_NODE_PARAMS_v2, extra);
SAME_PLACE(KernelNode, kernel, CUDA_KERNEL_NODE_PARAMS_v2, kern);
SAME_PLACE(AnyNode, kernel.function, CUgraphNodeParams, kernel.func);
SAME_PLACE(AnyNode, kernel.kernel, CUgraphNodeParams, kernel.kern);

constexpr bool is(NodeType ours, CUgraphNodeType theirs) {
  return static_cast<int>(ours) == theirs;
}
static_assert(is(NodeType::kernel, CU_GRAPH_NODE_TYPE_KERNEL) &&
              is(NodeType::copy, CU_GRAPH_NODE_TYPE_MEMCPY) &&
              is(NodeType::set, CU_GRAPH_NODE_TYPE_MEMSET) &&
              is(NodeType::host, CU_GRAPH_NODE_TYPE_HOST) &&
              is(NodeType::graph, CU_GRAPH_NODE_TYPE_GRAPH) &&
              is(NodeType::conditional, CU_GRAPH_NODE_TYPE_CONDITIONAL));

SAME_PLACE(MemoryProperties, place, CUmemAllocationProp, location.type);
SAME_PLACE(MemoryProperties, device, CUmemAllocationProp, location.id);
SAME_PLACE(MemoryProperties, place, CUmemPoolProps, location.type);
SAME_PLACE(MemoryProperties, device, CUmemPoolProps, location.id);
static_assert(MemoryProperties::managed == CU_MEM_ALLOCATION_TYPE_MANAGED &&
              MemoryProperties::on_device == CU_MEM_LOCATION_TYPE_DEVICE);

constexpr bool is(FunctionAttribute ours, CUfunction_attribute theirs) {
  return static_cast<int>(ours) == theirs;
}
static_assert(is(FunctionAttribute::most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) &&
              is(FunctionAttribute::first_settable,
                 CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) &&
              is(FunctionAttribute::last_settable,
                 CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE));
static_assert(device_processors == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT &&
              device_major == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR &&
              device_minor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);

static_assert(illegal_address == CUDA_ERROR_ILLEGAL_ADDRESS &&
              out_of_memory == CUDA_ERROR_OUT_OF_MEMORY && not_ready == CUDA_ERROR_NOT_READY &&
              failed_assert == CUDA_ERROR_ASSERT && not_supported == CUDA_ERROR_NOT_SUPPORTED &&
              in_implicit_capture == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);

/// Whether each parameter comes as one word, and there are from `Least` to `Most`.
template <std::size_t Least, std::size_t Most, class... Theirs>
constexpr bool takes_words(CUresult (*)(Theirs...)) {
  return sizeof...(Theirs) >= Least && sizeof...(Theirs) <= Most &&
         ((std::is_scalar_v<Theirs> && !std::is_floating_point_v<Theirs>)&&...);
}

/// Whether the handler passes on every argument whole.
template <class... Theirs, class... Ours>
constexpr bool passes_on(CUresult (*)(Theirs...), Result (*)(const Call&, Ours...)) {
  constexpr std::size_t theirs[] = {sizeof(Theirs)..., 0};  // NOLINT(bugprone-sizeof-expression)
  constexpr std::size_t ours[] = {sizeof(Ours)..., 0};      // NOLINT(bugprone-sizeof-expression)
  bool fits = sizeof...(Theirs) <= sizeof...(Ours);
  for (std::size_t index = 0; fits && index < sizeof...(Theirs); ++index)
    fits = theirs[index] <= ours[index];
  return fits;
}

Result look_up(const Call&, const char*, void**, int, std::uint64_t, Word);

#define CHECK(least, most, name, suffix, handler)           \
  static_assert(takes_words<least, most>(::name##suffix) && \
                passes_on(::name##suffix, decltype (&(handler))()));
#define IN_REGISTERS(...) CHECK(0, 6, __VA_ARGS__)
#define EXACTLY(count, ...) CHECK(count, count, __VA_ARGS__)
PF_HOOKS(IN_REGISTERS)
PF_NEWER_HOOKS(IN_REGISTERS)
PF_LONG_HOOKS(EXACTLY)

template <class... Theirs, class... Ours>
constexpr bool is_alike(CUresult (*)(Theirs...), Result (*)(Ours...)) {
  return ((sizeof(Theirs) == sizeof(Ours)) && ...);  // NOLINT(bugprone-sizeof-expression)
}
#define CALLED(name, ...) static_assert(is_alike(::name, decltype(Driver::name)()));
PF_CUDA_FUNCTIONS(CALLED)

}  // namespace plainfault::layers::cuda
