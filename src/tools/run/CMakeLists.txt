if(NOT TARGET plainfault_layer)
  return()
endif()

file(RELATIVE_PATH installed "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/plainfault")
target_sources(plainfault_cli PRIVATE
  code.cpp collector.cpp command.cpp console.cpp environment.cpp extension.cpp opencl_loader.cpp
  process.cpp program.cpp replay.cpp size.cpp summary.cpp)
target_link_libraries(plainfault_cli PRIVATE plainfault::record ${CMAKE_DL_LIBS})
set_source_files_properties(environment.cpp TARGET_DIRECTORY plainfault_cli PROPERTIES
  COMPILE_DEFINITIONS "PLAINFAULT_INSTALLED_LAYERS=\"${installed}\"")
