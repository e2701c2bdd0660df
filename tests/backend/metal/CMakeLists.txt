# On Apple's systems these run on Metal itself. On Linux they run on the test double.
set(sources allocator_test.mm conformance_test.mm kernel_test.mm stream_test.mm plain_cpp_test.cpp
            "${PROJECT_SOURCE_DIR}/src/cli/devices/metal.cpp")
set(suites plainfault_conformance allocator_conformance)

function(metal_compile_test name)
  add_test(NAME metal.${name} COMMAND ${ARGN})
  set_tests_properties(metal.${name} PROPERTIES LABELS metal)
endfunction()
set(offline "-I${PROJECT_SOURCE_DIR}/include" -c "${CMAKE_CURRENT_SOURCE_DIR}/offline.metal"
            -o offline.air)

if(TARGET plainfault::metal)
  execute_process(COMMAND xcrun metal --version RESULT_VARIABLE missing OUTPUT_QUIET ERROR_QUIET)
  if(missing)
    message(STATUS "plainfault: leaving out a Metal test, since `xcrun metal` was not found")
  else()
    metal_compile_test(HeaderCompilesOffline xcrun metal -Wall -Werror ${offline})
  endif()
  plainfault_test(metal_test LABEL metal SOURCES ${sources} LIBRARIES plainfault::metal ${suites})
  return()
endif()
if(NOT PLAINFAULT_METAL OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

find_program(CMAKE_OBJCXX_COMPILER NAMES clang++ clang++-15 clang++-14)
if(CMAKE_OBJCXX_COMPILER)
  execute_process(COMMAND "${CMAKE_OBJCXX_COMPILER}" -print-file-name=libobjc.so
                  OUTPUT_VARIABLE objc_library OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT IS_ABSOLUTE "${objc_library}")
  message(STATUS "plainfault: leaving out the Metal tests, since Clang and libobjc were not found "
                 "(Debian: clang)")
  return()
endif()
set(CMAKE_OBJCXX_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
enable_language(OBJCXX)
add_subdirectory(double)

plainfault_test(metal_test LABEL metal SOURCES ${sources} double_test.mm
                LIBRARIES metal_on_double ${suites})

plainfault_program(metal_gather_on_double
  SOURCES "${PROJECT_SOURCE_DIR}/examples/metal_gather/main.mm" LIBRARIES metal_on_double)
plainfault_unoptimized(metal_gather_on_double)
add_test(NAME metal.ExampleReportsAndGoesOn COMMAND metal_gather_on_double)
set_tests_properties(metal.ExampleReportsAndGoesOn PROPERTIES LABELS metal PASS_REGULAR_EXPRESSION
  "^error: index 100 at position 2 is out of bounds for dimension 0 with size 100\n  at       gather, gather.metal:7\n.*y ends with 0.5\n\nerror: cannot allocate \"features\" float16.17, 512, 1, 1.: it needs 2176 texture slices")

# What this runtime cannot run is at least compiled: the headers under ARC, and the code for iOS.
cmake_path(GET objc_library PARENT_PATH objc_folder)
set(check "${CMAKE_OBJCXX_COMPILER}" -fsyntax-only -std=c++17 -Wall -Wextra -Werror
          "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}/src"
          "-I${CMAKE_CURRENT_SOURCE_DIR}/double" "-idirafter${objc_folder}/include")
metal_compile_test(HeadersCompileUnderArc ${check} -fobjc-runtime=macosx-10.15 -fobjc-arc
                   "${CMAKE_CURRENT_SOURCE_DIR}/arc_user.mm")
metal_compile_test(DeviceQueriesCompileForIos ${check} -DTARGET_OS_OSX=0
                   "${PROJECT_SOURCE_DIR}/src/backend/metal/device.mm")
if(PLAINFAULT_HEAVY_TESTS)
  metal_compile_test(DoubleMatchesApplesDeclarations "${PLAINFAULT_PYTHON}" -B
                     "${CMAKE_CURRENT_SOURCE_DIR}/declarations_test.py"
                     "${PROJECT_BINARY_DIR}/downloads" ${check} -Wno-unused)
endif()
metal_compile_test(HeaderCompilesOffline "${CMAKE_OBJCXX_COMPILER}" @double/shader_flags ${offline})
