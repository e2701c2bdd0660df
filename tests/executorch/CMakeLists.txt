if(NOT PLAINFAULT_HEAVY_TESTS OR NOT PLAINFAULT_EXAMPLES OR NOT TARGET plainfault_decode)
  return()
elseif(NOT TARGET executorch_wheel)
  message(STATUS "plainfault: leaving out the ExecuTorch tests, since its wheel was not found "
                 "(scripts/setup all)")
  return()
endif()

plainfault_test(executorch_test LABEL executorch SOURCES adapter_test.cpp
                LIBRARIES executorch_wheel plainfault::check)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME executorch.example
         COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/example_test.py" -v)
set_tests_properties(executorch.example PROPERTIES
  LABELS executorch ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR}")
