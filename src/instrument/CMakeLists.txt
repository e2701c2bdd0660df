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
