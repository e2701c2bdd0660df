if(NOT TARGET plainfault::vulkan OR NOT TARGET plainfault_spirv OR NOT PLAINFAULT_GLSLANG)
  return()
endif()

plainfault_test(vulkan_test LABEL vulkan
  SOURCES allocator_test.cpp checks_test.cpp conformance_test.cpp pools_test.cpp stream_test.cpp
          validated.cpp
  LIBRARIES plainfault::vulkan plainfault_conformance allocator_conformance)
set(shaders "SHADERS=\"${CMAKE_CURRENT_BINARY_DIR}/vulkan_test_shaders\"")
target_compile_definitions(vulkan_test PRIVATE "${shaders}")

set(names_file "${PROJECT_SOURCE_DIR}/tests/conformance/kernel_names.inc")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${names_file}")
file(STRINGS "${names_file}" kernels REGEX "^KERNEL_NAME")
list(TRANSFORM kernels REPLACE "KERNEL_NAME\\((.*)\\)" "\\1")
list(FILTER kernels EXCLUDE REGEX "strings$")
foreach(kernel IN LISTS kernels)
  set(options "-I${PROJECT_SOURCE_DIR}/tests" -DENTRY=${kernel})
  plainfault_add_shader(vulkan_test conformance.comp NAME ${kernel} OPTIONS ${options})
  plainfault_add_shader(vulkan_test conformance.comp NAME ${kernel}.silent
                        OPTIONS ${options} -DPF_REPORTING=0)
endforeach()
foreach(shader gather narrow doubles)
  plainfault_add_shader(vulkan_test ${shader}.comp NAME own_${shader})
endforeach()

# It stands in for some of the driver's functions, which takes a program of its own.
plainfault_test(vulkan_driver_test LABEL vulkan SOURCES driver_test.cpp
                LIBRARIES plainfault::vulkan ${CMAKE_DL_LIBS})

find_path(PLAINFAULT_VMA_INCLUDE vk_mem_alloc.h PATH_SUFFIXES vma)
if(PLAINFAULT_VMA_INCLUDE)
  target_include_directories(vulkan_test SYSTEM PRIVATE "${PLAINFAULT_VMA_INCLUDE}")
endif()
