if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT TARGET plainfault::record)
  message(STATUS "plainfault: leaving out `plainfault run`, which needs Linux and saved records")
  return()
endif()

add_subdirectory(layer)
add_subdirectory(python)

find_package(nlohmann_json REQUIRED)
plainfault_part(watch LIBRARIES plainfault_page fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS}
  SOURCES collector/access_fault.cpp collector/accesses.cpp collector/address_space.cpp
          collector/backlog.cpp collector/caller.cpp collector/code.cpp collector/collector.cpp
          collector/console.cpp collector/events_left.cpp collector/exit_watch.cpp
          collector/own_record.cpp collector/process.cpp collector/processes.cpp collector/ranks.cpp
          collector/replay.cpp collector/summary.cpp collector/suppressions.cpp
          launcher/apis.cpp launcher/child.cpp launcher/collector_process.cpp
          launcher/environment.cpp launcher/job.cpp launcher/launch.cpp launcher/opencl_loader.cpp
          launcher/cuda_front.cpp launcher/libraries.cpp launcher/python.cpp
          collector/address_book.cpp collector/cuda_start.cpp collector/signature.cpp collector/stoppage.cpp
          collector/stoppage_wording.cpp collector/stoppages.cpp)
file(RELATIVE_PATH installed "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/plainfault")
target_compile_definitions(plainfault_watch PRIVATE "PLAINFAULT_INSTALLED_LAYERS=\"${installed}\""
  PLAINFAULT_WITH_OPENCL=$<TARGET_EXISTS:plainfault::opencl>
  PLAINFAULT_WITH_VULKAN=$<TARGET_EXISTS:plainfault::vulkan>)

if(TARGET plainfault::opencl AND TARGET plainfault_opencl_c)
  find_package(OpenCL REQUIRED)
  plainfault_program(plainfault_trial SOURCES trial/main.cpp LIBRARIES ${CMAKE_DL_LIBS})
  target_include_directories(plainfault_trial PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_include_directories(plainfault_trial SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
  target_compile_definitions(plainfault_trial PRIVATE CL_TARGET_OPENCL_VERSION=300)
  set_target_properties(plainfault_trial PROPERTIES OUTPUT_NAME plainfault-trial)
  plainfault_helper(plainfault_trial)
endif()
