# Only `plainfault run` uses these, and that needs saved records.
if(NOT TARGET plainfault::record)
  return()
endif()

# What the rewriter and the layer share. It needs no Clang.
find_package(nlohmann_json REQUIRED)
plainfault_part(rewritten SOURCES exchange.cpp prover/prover.cpp prover/prover_conditions.cpp
                                  prover/prover_values.cpp prover/range.cpp)
target_link_libraries(plainfault_rewritten PRIVATE plainfault::plainfault nlohmann_json::nlohmann_json)

add_subdirectory(opencl_c)
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()
add_subdirectory(ptx)

plainfault_program(plainfault_rewriter SOURCES main.cpp
                   LIBRARIES plainfault_ptx $<TARGET_NAME_IF_EXISTS:plainfault_opencl_c>)
target_compile_definitions(plainfault_rewriter PRIVATE
                           PLAINFAULT_WITH_CLANG=$<TARGET_EXISTS:plainfault_opencl_c>)
plainfault_helper(plainfault_rewriter)
set_target_properties(plainfault_rewriter PROPERTIES
  OUTPUT_NAME plainfault-rewriter INSTALL_RPATH_USE_LINK_PATH ON)
