# `scripts/setup all` unpacks the wheel here. For another, set executorch_DIR to its share/cmake.
find_package(executorch CONFIG QUIET
             HINTS "${PROJECT_SOURCE_DIR}/build/unpacked/executorch/executorch/share/cmake")
if(NOT executorch_FOUND OR NOT EXECUTORCH_RUNTIME_LIBRARY_DIR)
  return()
endif()

# The wheel's package has targets only from CMake 3.28, and variables before that.
find_library(EXECUTORCH_RUNTIME executorch HINTS "${EXECUTORCH_RUNTIME_LIBRARY_DIR}" REQUIRED)
add_library(executorch_wheel INTERFACE)
target_include_directories(executorch_wheel SYSTEM INTERFACE ${EXECUTORCH_INCLUDE_DIRS})
target_compile_definitions(executorch_wheel INTERFACE ${EXECUTORCH_COMPILE_DEFINITIONS})
target_compile_features(executorch_wheel INTERFACE cxx_std_${EXECUTORCH_CXX_STANDARD})
target_link_libraries(executorch_wheel INTERFACE "${EXECUTORCH_RUNTIME}")

add_library(example_executorch_main OBJECT main.cpp)
target_link_libraries(example_executorch_main PUBLIC executorch_wheel)
foreach(level text tokens off)
  plainfault_example(executorch_${level} SOURCES op_hypot.cpp
                     LIBRARIES example_executorch_main plainfault::check)
  string(TOUPPER ${level} name)
  target_compile_definitions(example_executorch_${level} PRIVATE PF_MESSAGES=PF_${name})
endforeach()
