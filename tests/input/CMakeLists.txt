# Hostile text, awkward paths and input past the limits, through each way into the project.
plainfault_test(input_test LABEL input SOURCES library_test.cpp LIBRARIES plainfault::plainfault)
if(TARGET plainfault::opencl)
  target_sources(input_test PRIVATE opencl_test.cpp)
  target_link_libraries(input_test PRIVATE plainfault::opencl)
endif()
if(TARGET plainfault_spirv)
  target_sources(input_test PRIVATE spirv_test.cpp)
  target_link_libraries(input_test PRIVATE plainfault_spirv)
  target_compile_definitions(input_test PRIVATE
    "SHADER=\"${PROJECT_SOURCE_DIR}/tests/fuzz/corpus/spirv/report\"")
endif()
if(TARGET plainfault_layer)
  target_sources(input_test PRIVATE suppressions_test.cpp
                 "${PROJECT_SOURCE_DIR}/src/watch/collector/suppressions.cpp")
  target_link_libraries(input_test PRIVATE plainfault::record)
endif()

if(NOT (TARGET plainfault_opencl_c AND TARGET plainfault_layer AND TARGET plainfault::opencl AND
        TARGET plainfault_decode AND TARGET plainfault_spirv AND PLAINFAULT_GLSLANG))
  message(STATUS "plainfault: leaving out the test of paths, which needs every command")
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME input.commands
         COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/commands_test.py")
set_tests_properties(input.commands PROPERTIES LABELS input TIMEOUT 300 ENVIRONMENT
  "BUILD=${PROJECT_BINARY_DIR};GLSLANG=${PLAINFAULT_GLSLANG}")
