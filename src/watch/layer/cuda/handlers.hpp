// What the front does for each call. hooks.cpp says which functions lead to which of these.
#pragma once

#include "watch/layer/cuda/driver.hpp"
#include "watch/layer/stacks/stack.hpp"

namespace plainfault::layers::cuda {

using Word = std::uintptr_t;

/// The arguments of a call that has at most six, none of which the front looks at. Those that it
/// does not have are whatever was in the registers.
#define PF_WORDS Word a, Word b, Word c, Word d, Word e, Word f

/// Gives `result`. If that says the context is lost, and is the first to, the user is told why.
Result checked(const Call& call, Result result) noexcept;

// start.cpp
[[nodiscard]] bool is_active() noexcept;
void note_use() noexcept;
Result init(const Call& call, unsigned flags);
Result destroy_context(const Call& call, Handle context);
Result end_primary_context(const Call& call, int device);
Result reset_primary_context(const Call& call, int device);

// devices.cpp
Result total_memory(const Call& call, std::size_t* bytes, int device);
Result memory_info(const Call& call, std::size_t* free, std::size_t* total);
Result create_pool(const Call& call, Handle* pool, const MemoryProperties* properties);
Result pool_of_device(const Call& call, Handle* pool, int device);

// allocations.cpp
Result allocate(const Call& call, Address* address, std::size_t bytes);
Result allocate_pitched(const Call& call, Address* address, std::size_t* pitch, std::size_t width,
                        std::size_t height, unsigned element_bytes);
Result allocate_managed(const Call& call, Address* address, std::size_t bytes, unsigned flags);
Result allocate_pinned(const Call& call, Address* address, std::size_t bytes, unsigned flags);
Result pin(const Call& call, Address address, std::size_t bytes, unsigned flags);
Result allocate_in_order(const Call& call, Address* address, std::size_t bytes, Handle stream);
Result allocate_from_pool(const Call& call, Address* address, std::size_t bytes, Handle pool,
                          Handle stream);
Result free_memory(const Call& call, Address address);
Result free_in_order(const Call& call, Address address, Handle stream);
Result map_external(const Call& call, Address* address, Word memory, Word description);
Result find_global(const Call& call, Address* address, std::size_t* bytes, Word module, Word name);

// mappings.cpp
Result create_physical(const Call& call, Handle* handle, std::size_t bytes,
                       const MemoryProperties* properties, std::uint64_t flags);
Result retain_physical(const Call& call, Handle* handle, Address address);
Result release_physical(const Call& call, Handle handle);
Result map(const Call& call, Address address, std::size_t bytes, std::size_t offset, Handle handle,
           std::uint64_t flags);
Result unmap(const Call& call, Address address, std::size_t bytes);

// launches.cpp
Result launch(const Call& call, Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
              unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
              Handle stream, void** arguments, void** extra);
Result launch_cooperative(const Call& call, Handle function, unsigned grid_x, unsigned grid_y,
                          unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                          unsigned shared_bytes, Handle stream, void** arguments);
Result launch_configured(const Call& call, const LaunchConfig* config, Handle function,
                         void** arguments, void** extra);
Result launch_graph(const Call& call, Handle graph, Handle stream);
/// A copy or a set, whose stream is the argument `Stream`.
template <int Stream>
Result queue_copy(const Call& call, PF_WORDS);
/// What holds up the stream that is its first argument, and cannot fault.
Result queue_wait(const Call& call, PF_WORDS);
Result set_attribute(const Call& call, PF_WORDS);
Result unload(const Call& call, Handle module);
Result destroy_stream(const Call& call, Handle stream);

// waits.cpp
Result only_check(const Call& call, PF_WORDS);
Result may_wait(const Call& call, PF_WORDS);
Result wait_for_stream(const Call& call, Handle stream);
Result wait_for_current_context(const Call& call);
Result wait_for_context(const Call& call, Handle context);
Result ask_stream(const Call& call, Handle stream);
Result ask_event(const Call& call, Handle event);

// checked/sources.cpp
Result load_module(const Call& call, Handle* made, const void* image, Word c, Word d, Word e);
Result load_module_file(const Call& call, Handle* made, const char* path);
Result load_library(const Call& call, Handle* made, const void* image, PF_WORDS);
Result load_library_file(const Call& call, Handle* made, const char* path, PF_WORDS);
/// For a call that gives one handle from another of the same module.
Result find_in_module(const Call& call, Handle* found, Handle owner, Word name);

// checked/tensor_maps.cpp
Result encode_tensor_map(const Call& call, Word map, int type, unsigned rank, Address address,
                         const std::uint64_t* sizes, const std::uint64_t* strides, PF_WORDS);

// graphs.cpp
Result get_kernel_node(const Call& call, Handle node, KernelNode* parameters);
Result instantiate(const Call& call, Handle* made, Handle graph, Word c, Word d, Word e);
Result update_graph(const Call& call, Handle made, Handle graph, Word c, Word d);
Result set_kernel_node(const Call& call, Handle made, Handle node, const KernelNode* parameters);
Result set_any_node(const Call& call, Handle made, Handle node, const AnyNode* parameters);
Result change_graph(const Call& call, Handle made, Word node, Word parameters);
Result destroy_graph(const Call& call, Handle graph);
Result destroy_instance(const Call& call, Handle made);

}  // namespace plainfault::layers::cuda
