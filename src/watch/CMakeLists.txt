if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT TARGET plainfault::record)
  message(STATUS "plainfault: leaving out `plainfault run`, which needs Linux and saved records")
  return()
endif()

add_subdirectory(layer)

plainfault_part(watch LIBRARIES plainfault_page plainfault_rewritten fmt::fmt ${CMAKE_DL_LIBS}
  SOURCES collector/access_fault.cpp collector/code.cpp collector/collector.cpp
          collector/console.cpp collector/extension.cpp collector/process.cpp collector/replay.cpp
          collector/summary.cpp collector/suppressions.cpp
          launcher/child.cpp launcher/environment.cpp launcher/opencl_loader.cpp)
file(RELATIVE_PATH installed "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/plainfault")
target_compile_definitions(plainfault_watch PRIVATE "PLAINFAULT_INSTALLED_LAYERS=\"${installed}\""
  $<$<TARGET_EXISTS:plainfault::opencl>:PLAINFAULT_OPENCL_LAYER>
  $<$<TARGET_EXISTS:plainfault::vulkan>:PLAINFAULT_VULKAN_LAYER>)

if(TARGET plainfault::opencl AND TARGET plainfault_rewriter)
  find_package(OpenCL REQUIRED)
  plainfault_program(plainfault_trial SOURCES trial/main.cpp LIBRARIES ${CMAKE_DL_LIBS})
  target_include_directories(plainfault_trial PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_include_directories(plainfault_trial SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
  target_compile_definitions(plainfault_trial PRIVATE CL_TARGET_OPENCL_VERSION=300)
  set_target_properties(plainfault_trial PROPERTIES OUTPUT_NAME plainfault-trial)
  plainfault_helper(plainfault_trial)
endif()
