if(NOT PLAINFAULT_TESTS)
  add_subdirectory("${PROJECT_SOURCE_DIR}/tests/doubles" "${PROJECT_BINARY_DIR}/tests/doubles")
endif()
if(TARGET plainfault_layer AND TARGET cuda_driver_double)
  plainfault_benchmark(cuda_front SOURCES cuda_front.cpp LIBRARIES cuda_driver_double ${CMAKE_DL_LIBS})
  add_dependencies(bench_cuda_front plainfault_cli)
  target_compile_definitions(bench_cuda_front PRIVATE PLAINFAULT="$<TARGET_FILE:plainfault_cli>")
endif()

if(NOT TARGET plainfault_layer OR NOT TARGET plainfault::opencl)
  return()
endif()

find_package(OpenCL REQUIRED)
plainfault_program(run_churn SOURCES churn.cpp LIBRARIES OpenCL::OpenCL)

plainfault_benchmark(run SOURCES overhead.cpp)
add_dependencies(bench_run plainfault_cli run_churn)
target_compile_definitions(bench_run PRIVATE
  PLAINFAULT="$<TARGET_FILE:plainfault_cli>"
  CHURN="$<TARGET_FILE:run_churn>"
  PYTHON="${PROJECT_SOURCE_DIR}/build/venv/bin/python"
  PROGRAMS="${PROJECT_SOURCE_DIR}/tests/watch/run/programs")
