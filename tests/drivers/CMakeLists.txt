# The OpenCL tests again on other drivers and compilers, which `scripts/setup all` gets.
if(NOT PLAINFAULT_HEAVY_TESTS OR NOT TARGET plainfault_trial OR NOT PLAINFAULT_EXAMPLES)
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(OpenCL REQUIRED)
find_library(PLAINFAULT_OCLGRIND oclgrind-rt-icd PATH_SUFFIXES oclgrind)
set(bounds "${PROJECT_SOURCE_DIR}/tests/watch/bounds")

# driver_test(DRIVER NAME COMMAND...)
function(driver_test driver name)
  add_test(NAME drivers.${driver}.${name}
           COMMAND "${PROJECT_SOURCE_DIR}/scripts/with-driver" ${driver} ${ARGN})
  set(variables
    DRIVER=${driver} "PLAINFAULT=$<TARGET_FILE:plainfault_cli>" "BUILD=${PROJECT_BINARY_DIR}"
    "DRIVER_CACHE=${CMAKE_CURRENT_BINARY_DIR}/driver-cache" "PYTHONPATH=${bounds}"
    "PLAINFAULT_INCLUDE=${PROJECT_SOURCE_DIR}/include" "OCLGRIND=${PLAINFAULT_OCLGRIND}" SEEDS=3
    "LIFETIMES_LAYER=$<TARGET_FILE:lifetimes_layer>" "LOADER=${OpenCL_LIBRARY}"
    "C_COMPILER=${CMAKE_C_COMPILER}")
  set_tests_properties(drivers.${driver}.${name} PROPERTIES
    LABELS "drivers;${driver}" TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT "${variables}")
endfunction()

function(driver_script driver file)
  cmake_path(ABSOLUTE_PATH file)
  cmake_path(GET file STEM name)
  string(REGEX REPLACE "_test$" "" name "${name}")
  driver_test(${driver} ${name} "${Python3_EXECUTABLE}" -B "${file}" -v)
endfunction()

add_library(lifetimes_layer MODULE lifetimes_layer.cpp)
target_include_directories(lifetimes_layer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
plainfault_warnings(lifetimes_layer)
plainfault_unoptimized(lifetimes_layer)

foreach(driver rusticl intel)
  driver_test(${driver} conformance $<TARGET_FILE:opencl_test>)
  driver_test(${driver} allocator_conformance $<TARGET_FILE:opencl_allocator_test>)
  foreach(script language exact reports programs losses)
    driver_script(${driver} "${bounds}/${script}_test.py")
  endforeach()
  if(PLAINFAULT_OCLGRIND)
    driver_script(${driver} "${bounds}/generated_test.py")
  endif()
endforeach()
foreach(driver pocl rusticl intel)
  driver_script(${driver} demo_test.py)
endforeach()
driver_script(intel crash_test.py)
driver_script(pocl compilers_test.py)
driver_script(pocl lifetimes_test.py)
driver_script(pocl loader_test.py)
