# How the project declares its own targets.

function(plainfault_add_folders)
  foreach(folder IN LISTS ARGN)
    add_subdirectory(${folder})
  endforeach()
endfunction()

function(plainfault_warnings target)
  if(MSVC)
    set(flags /W4 $<$<BOOL:${PLAINFAULT_WERROR}>:/WX>)
  else()
    set(flags -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${PLAINFAULT_WERROR}>:-Werror>)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX,OBJCXX>:${flags}>")
endfunction()

# plainfault_library(NAME [SOURCES ...] [NEEDS package...])
# Declares plainfault_NAME, which users link as plainfault::NAME. NEEDS lists the packages that the
# installed package must find, besides Threads, before it offers the library. A package written as
# NAME@MAJOR must have that major version.
function(plainfault_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;NEEDS")
  set(target plainfault_${name})
  add_library(${target} ${arg_SOURCES})
  add_library(plainfault::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    POSITION_INDEPENDENT_CODE ON
    WINDOWS_EXPORT_ALL_SYMBOLS ON
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(name STREQUAL "plainfault")
    set_target_properties(${target} PROPERTIES OUTPUT_NAME plainfault)
    target_link_libraries(${target} PUBLIC plainfault::check)
  else()
    target_link_libraries(${target} PUBLIC plainfault::plainfault)
  endif()
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  plainfault_warnings(${target})
  plainfault_export(${name} Threads ${arg_NEEDS})
endfunction()

function(plainfault_export name)
  install(TARGETS plainfault_${name} EXPORT plainfault-${name})
  install(EXPORT plainfault-${name} NAMESPACE plainfault::
          DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/plainfault")
  list(JOIN ARGN " " needs)
  set_property(GLOBAL APPEND_STRING PROPERTY plainfault_components
               "_plainfault_load(${name} ${needs})\n")
endfunction()

# plainfault_optional(VARIABLE "what it is" "how to get it" package [find_package arguments...])
# Declares the option VARIABLE (AUTO, ON or OFF), and sets VARIABLE_FOUND.
set(PLAINFAULT_OPTIONAL AUTO CACHE STRING "The default for each optional part: AUTO, ON or OFF")
macro(plainfault_optional variable what advice package)
  set(${variable} ${PLAINFAULT_OPTIONAL} CACHE STRING "Build ${what}: AUTO, ON or OFF")
  set(${variable}_FOUND FALSE)
  if(${variable})
    find_package(${package} ${ARGN} QUIET)
    if(${package}_FOUND)
      set(${variable}_FOUND TRUE)
    elseif(${variable} STREQUAL "AUTO")
      message(STATUS "plainfault: leaving out ${what}, since ${package} was not found (${advice})")
    else()
      message(FATAL_ERROR "plainfault: ${what} needs ${package}, which was not found (${advice})")
    endif()
  endif()
endmacro()

# plainfault_program(NAME SOURCES ... LIBRARIES ...): an example, a test or a benchmark.
function(plainfault_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  plainfault_warnings(${name})
endfunction()

# plainfault_part(NAME SOURCES ... LIBRARIES ...): a library inside the command, which is not installed.
function(plainfault_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(plainfault_${name} STATIC ${arg_SOURCES})
  set_target_properties(plainfault_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  target_include_directories(plainfault_${name} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(plainfault_${name} PUBLIC ${arg_LIBRARIES})
  plainfault_warnings(plainfault_${name})
endfunction()

# plainfault_helper(TARGET...): programs and modules that the command finds in lib/plainfault.
function(plainfault_helper)
  set(folder "$<1:${PROJECT_BINARY_DIR}/lib/plainfault>")
  set_target_properties(${ARGN} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${folder}"
    LIBRARY_OUTPUT_DIRECTORY "${folder}" INSTALL_RPATH "$ORIGIN/..")
  install(TARGETS ${ARGN} DESTINATION "${CMAKE_INSTALL_LIBDIR}/plainfault")
  set_property(GLOBAL APPEND PROPERTY plainfault_helpers ${ARGN})
endfunction()

# plainfault_example(NAME SOURCES ... LIBRARIES ...) builds examples/bin/NAME in the build folder.
function(plainfault_example name)
  plainfault_program(example_${name} ${ARGN})
  set_target_properties(example_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples/bin")
  plainfault_short_file_names(example_${name})
endfunction()

# plainfault_embed_text(TARGET FILE)
# TARGET's sources can then include "FILE.text" as a string literal, and need no checkout to run.
function(plainfault_embed_text target file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" text)
  file(CONFIGURE OUTPUT "${file}.text" CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

# Reports then name the target's files alone, wherever the checkout is, and even if a compiler cache
# makes their paths relative.
function(plainfault_short_file_names target)
  file(RELATIVE_PATH relative "${CMAKE_BINARY_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  if(NOT MSVC)
    foreach(folder "${CMAKE_CURRENT_SOURCE_DIR}" "${relative}")
      target_compile_options(${target} PRIVATE
        "$<$<COMPILE_LANGUAGE:C,CXX,OBJCXX>:-fmacro-prefix-map=${folder}/=>")
    endforeach()
  endif()
endfunction()
