if(NOT TARGET plainfault::opencl)
  return()
endif()

# Without Clang there is no rewriter, and each program is named as unchecked for that reason.
target_sources(plainfault_layer PRIVATE
  cache.cpp channels.cpp faults.cpp helper.cpp kernel.cpp kernels.cpp macros.cpp module.cpp
  program.cpp programs.cpp rewriter.cpp trial.cpp waits.cpp)
target_link_libraries(plainfault_layer PRIVATE plainfault_rewritten)
target_sources(plainfault_cli PRIVATE command/extension.cpp command/suppressions.cpp
                                      command/wording.cpp)
target_link_libraries(plainfault_cli PRIVATE plainfault_rewritten)

if(TARGET plainfault_rewriter)
  plainfault_program(plainfault_trial SOURCES trial/main.cpp LIBRARIES ${CMAKE_DL_LIBS})
  target_include_directories(plainfault_trial PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_include_directories(plainfault_trial SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
  target_compile_definitions(plainfault_trial PRIVATE CL_TARGET_OPENCL_VERSION=300)
  set_target_properties(plainfault_trial PROPERTIES OUTPUT_NAME plainfault-trial)

  set(helpers plainfault_rewriter plainfault_trial)
  set_target_properties(${helpers} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "$<1:${plainfault_layer_folder}>")
  install(TARGETS ${helpers} RUNTIME DESTINATION "${plainfault_layer_destination}")
  add_dependencies(plainfault_cli ${helpers})
else()
  target_compile_definitions(plainfault_layer PRIVATE PLAINFAULT_WITHOUT_CLANG)
endif()
