# The library that `plainfault run` has each API's loader put into a program. It calls the functions
# that it is given, and links to no loader.
add_library(plainfault_layer SHARED connection.cpp journal.cpp poller.cpp python.cpp
  memory/device.cpp stacks/loaded_code.cpp stacks/python_frames.cpp stacks/stack.cpp work/waits.cpp
  cuda/allocations.cpp cuda/devices.cpp cuda/driver.cpp cuda/graphs.cpp cuda/hooks.cpp
  cuda/launches.cpp cuda/mappings.cpp cuda/pytorch.cpp cuda/start.cpp cuda/stream.cpp
  cuda/streams.cpp cuda/waits.cpp cuda/work.cpp cuda/checked/fault_event.cpp cuda/checked/faults.cpp
  cuda/checked/launch.cpp cuda/checked/ranges.cpp cuda/checked/sources.cpp
  cuda/checked/tensor_maps.cpp cuda/checked/twins.cpp checks/coverage.cpp
  "${PROJECT_SOURCE_DIR}/src/record/rebind.cpp")
target_include_directories(plainfault_layer PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(plainfault_layer PRIVATE plainfault::plainfault plainfault_ptx ${CMAKE_DL_LIBS})
plainfault_warnings(plainfault_layer)
plainfault_helper(plainfault_layer)
set_target_properties(plainfault_layer PROPERTIES
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
# It shares no symbol with the program, which may bring an older C++ library of its own. It stays
# loaded, since drivers call back into it after a loader has let it go.
target_link_options(plainfault_layer PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--undefined-version"
  "LINKER:-z,nodelete,-z,defs,--gc-sections,-Bsymbolic"
  $<$<NOT:$<BOOL:${BUILD_SHARED_LIBS}>>:-static-libstdc++>)

target_compile_options(plainfault_layer PRIVATE -fno-semantic-interposition)

# journal/cuda_front.hpp says how these two empty libraries work. The first is only linked against.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(plainfault_cuda_driver SHARED "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
add_library(plainfault_cuda_front MODULE "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
target_link_libraries(plainfault_cuda_front PRIVATE
  -Wl,--no-as-needed plainfault_layer plainfault_cuda_driver -Wl,--as-needed)
target_link_options(plainfault_cuda_front PRIVATE "LINKER:-soname,libcuda.so.1")
plainfault_helper(plainfault_cuda_front)
set_target_properties(plainfault_cuda_front PROPERTIES SKIP_BUILD_RPATH ON INSTALL_RPATH "")

if(TARGET plainfault::opencl)
  find_package(OpenCL REQUIRED)
  target_sources(plainfault_layer PRIVATE
    checks/cache.cpp checks/helper.cpp checks/rewriter.cpp
    opencl/events.cpp
    opencl/allocations.cpp opencl/devices.cpp opencl/entry.cpp opencl/kernels.cpp opencl/objects.cpp
    opencl/unfinished.cpp opencl/work.cpp opencl/checked/channel_memory.cpp
    opencl/checked/channels.cpp opencl/checked/faults.cpp
    opencl/checked/kernel_calls.cpp opencl/checked/macros.cpp opencl/checked/program_calls.cpp
    opencl/checked/trial.cpp opencl/checked/twin_kernel.cpp opencl/checked/twin_program.cpp
    opencl/checked/waits.cpp "${PROJECT_SOURCE_DIR}/src/backend/opencl/status.cpp")
  target_include_directories(plainfault_layer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
  target_link_libraries(plainfault_layer PRIVATE plainfault_rewritten)
  # Without Clang there is no rewriter, and each program is named as unchecked for that reason.
  target_compile_definitions(plainfault_layer PRIVATE CL_TARGET_OPENCL_VERSION=300
    $<$<NOT:$<TARGET_EXISTS:plainfault_opencl_c>>:PLAINFAULT_WITHOUT_CLANG>)
endif()

if(TARGET plainfault::vulkan)
  find_package(Vulkan REQUIRED)
  target_sources(plainfault_layer PRIVATE
    vulkan/allocations.cpp vulkan/entry.cpp vulkan/queries.cpp vulkan/resources.cpp
    vulkan/submissions.cpp vulkan/work.cpp)
  target_include_directories(plainfault_layer SYSTEM PRIVATE ${Vulkan_INCLUDE_DIRS})
  # The loader looks for this under each folder of XDG_DATA_DIRS.
  set(manifest "${PROJECT_BINARY_DIR}/lib/plainfault/vulkan/implicit_layer.d/plainfault.json")
  configure_file(vulkan/manifest.json "${manifest}" COPYONLY)
  install(FILES "${manifest}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/plainfault/vulkan/implicit_layer.d")
endif()
