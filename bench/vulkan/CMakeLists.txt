if(NOT TARGET plainfault::vulkan OR NOT TARGET plainfault_spirv OR NOT PLAINFAULT_GLSLANG)
  return()
endif()

plainfault_benchmark(vulkan_kernels SOURCES kernels.cpp
                     LIBRARIES plainfault::vulkan plainfault_bench_kernels)
target_include_directories(bench_vulkan_kernels PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_compile_definitions(bench_vulkan_kernels PRIVATE
  "SHADERS=\"${CMAKE_CURRENT_BINARY_DIR}/bench_vulkan_kernels_shaders\"")

set(unchecked -DCHECKED=0)
set(silent -DCHECKED=1 -DPF_REPORTING=0)
set(checked -DCHECKED=1)
set(kernels_file "${PROJECT_SOURCE_DIR}/bench/kernels/kernels.inc")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${kernels_file}")
file(STRINGS "${kernels_file}" kernels REGEX "^KERNEL\\(")
list(TRANSFORM kernels REPLACE "KERNEL\\(([a-z_]*).*" "\\1")
foreach(kernel IN LISTS kernels)
  foreach(variant unchecked silent checked)
    plainfault_add_shader(bench_vulkan_kernels kernels.comp NAME ${kernel}.${variant}
                          OPTIONS "-I${PROJECT_SOURCE_DIR}/bench" -DENTRY=${kernel} ${${variant}})
  endforeach()
endforeach()
