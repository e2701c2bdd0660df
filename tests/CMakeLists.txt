find_package(GTest REQUIRED)
include(GoogleTest)

# `make test-all` installs the Python tools that heavy tests use here.
set(PLAINFAULT_PYTHON "${PROJECT_SOURCE_DIR}/build/venv/bin/python" CACHE FILEPATH
    "The Python that runs the heavy tests")

function(plainfault_unoptimized target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:C,CXX,OBJCXX>:-O0>)
  endif()
endfunction()

# plainfault_test(NAME LABEL label SOURCES ... LIBRARIES ... [OPTIMIZED])
# Tests compile without optimization, which is several times quicker, unless OPTIMIZED is given.
function(plainfault_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OPTIMIZED" "LABEL" "SOURCES;LIBRARIES")
  plainfault_program(${name} SOURCES ${arg_SOURCES}
                     LIBRARIES ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/src"
                                             "${PROJECT_SOURCE_DIR}/tests")
  if(NOT arg_OPTIMIZED)
    plainfault_unoptimized(${name})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       TEST_PREFIX "${arg_LABEL}." PROPERTIES LABELS ${arg_LABEL} TIMEOUT 300
                       ENVIRONMENT "PLAINFAULT_INCLUDE=${PROJECT_SOURCE_DIR}/include")
endfunction()

plainfault_add_folders(doubles)
plainfault_add_folders(allocator_conformance conformance arena backend core docs fault firmware fuzz
                       input kernel memory package python record samples soak text)
if(PLAINFAULT_TOOLS)
  plainfault_add_folders(cli executorch instrument page tokens watch ranks drivers)
endif()
plainfault_add_folders(bench ggml kit)
# These run no compiled code, so a sanitizer's build would only repeat them.
if(NOT PLAINFAULT_SANITIZED)
  plainfault_add_folders(layering)
  if(UNIX)
    plainfault_add_folders(ci)
  endif()
endif()
plainfault_add_folders(order)
