find_program(PLAINFAULT_OCLGRIND_PROGRAM oclgrind)
if(NOT TARGET plainfault_opencl_c OR NOT TARGET plainfault_layer OR NOT TARGET plainfault::opencl
   OR NOT PLAINFAULT_OCLGRIND_PROGRAM)
  message(STATUS "plainfault: leaving out the bounds benchmark, which needs Clang, OpenCL and Oclgrind")
  return()
endif()

find_package(OpenCL REQUIRED)
plainfault_program(bounds_worker SOURCES worker.cpp LIBRARIES OpenCL::OpenCL)
target_compile_definitions(bounds_worker PRIVATE "KERNELS_FILE=\"${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl\"")

plainfault_benchmark(bounds SOURCES main.cpp)
target_compile_definitions(bench_bounds PRIVATE "WORKER=\"$<TARGET_FILE:bounds_worker>\""
  "PLAINFAULT=\"$<TARGET_FILE:plainfault_cli>\"" "OCLGRIND=\"${PLAINFAULT_OCLGRIND_PROGRAM}\"")
add_dependencies(bench_bounds bounds_worker plainfault_cli)
