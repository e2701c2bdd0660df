find_package(benchmark REQUIRED)

# plainfault_benchmark(NAME SOURCES ... LIBRARIES ...) builds bench/bin/NAME in the build folder.
# `make bench` runs every program there.
function(plainfault_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  plainfault_program(bench_${name} SOURCES ${arg_SOURCES}
                     LIBRARIES ${arg_LIBRARIES} benchmark::benchmark_main)
  target_include_directories(bench_${name} PRIVATE "${PROJECT_SOURCE_DIR}/src"
                                                   "${PROJECT_SOURCE_DIR}/bench")
  set_target_properties(bench_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench/bin")
endfunction()

plainfault_add_folders(kernels bounds core cpu cuda fault memory opencl python run vulkan)
