if(NOT TARGET plainfault::cuda OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()
find_package(CUDAToolkit 13 QUIET)
if(NOT CUDAToolkit_FOUND)
  return()
endif()
find_package(Threads REQUIRED)

# Writes OUTPUT, with ROW(name, number) for each line of one of NVIDIA's headers that matches.
function(table_from_header output header pattern)
  find_file(path ${header} PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
  file(STRINGS "${path}" lines REGEX "${pattern}")
  set(rows "")
  foreach(line IN LISTS lines)
    if(line MATCHES "${pattern}")
      list(APPEND rows "ROW(${CMAKE_MATCH_1}, ${CMAKE_MATCH_2})\n")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES rows)
  list(JOIN rows "" text)
  file(CONFIGURE OUTPUT ${output} CONTENT "@text@" @ONLY)
endfunction()

function(cuda_double name library version)
  add_library(${name} SHARED ${ARGN})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ${library} SOVERSION ${version}
                        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}/tests"
                             PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_include_directories(${name} SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete)
  plainfault_warnings(${name})
endfunction()

table_from_header(driver_versions.inc cudaTypedefs.h "\\*PFN_(cu[A-Za-z0-9]+)_v([0-9]+)\\)")
table_from_header(driver_errors.inc cuda.h "^ *(CUDA_ERROR_[A-Z0-9_]+|CUDA_SUCCESS) += ([0-9]+)")

set(sources captures contexts control copies devices graphs image interpreted launches memory
            modules pools queue settings start streams tensor_maps virtual_memory)
list(TRANSFORM sources REPLACE "(.+)" "driver/\\1.cpp")
set(interpreter addresses control decode integers matrices memory moves numbers parse reals run
                specials warps)
list(TRANSFORM interpreter REPLACE "(.+)" "ptx/\\1.cpp")
set_source_files_properties(${interpreter} PROPERTIES COMPILE_OPTIONS "-O1;-frounding-math")
cuda_double(cuda_driver_double cuda 1 ${sources} ${interpreter})
# Benchmarks run over it.
target_compile_options(cuda_driver_double PRIVATE -O2 -g0)

table_from_header(runtime_errors.inc driver_types.h "^ *(cudaError[A-Za-z0-9]+|cudaSuccess) += +([0-9]+)")
table_from_header(runtime_functions.inc cuda_runtime_api.h "^extern .*cudaError_t CUDARTAPI (cuda[A-Za-z0-9_]+)\\(()")
cuda_double(cuda_runtime_double cudart 13 runtime/devices.cpp runtime/kernels.cpp runtime/memory.cpp
            runtime/streams.cpp runtime/unsupported.cpp)
target_link_options(cuda_runtime_double PRIVATE
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/runtime/exports.map")
plainfault_unoptimized(cuda_runtime_double)
# Apart, so that a program can have the driver's double without it.
set_target_properties(cuda_runtime_double PROPERTIES LIBRARY_OUTPUT_DIRECTORY runtime)

cuda_double(nvml_double nvidia-ml 1 nvml.cpp)
add_dependencies(cuda_runtime_double cuda_driver_double nvml_double)
