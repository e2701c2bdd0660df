include_guard()
include(ExternalProject)

# plainfault_other_python(TARGET [ALL] PYTHON path FOLDER folder [WITH library...])
# A build finds only one Python, so TARGET builds the package for another, as FOLDER/python. It
# compiles the bindings alone, and links this build's plainfault::plainfault and those libraries of
# WITH that this build has. Without ALL, TARGET is built only for what depends on it.
function(plainfault_other_python target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ALL" "PYTHON;FOLDER" "WITH")
  set(libraries plainfault_plainfault)
  foreach(library IN LISTS arg_WITH)
    if(TARGET plainfault_${library})
      list(APPEND libraries plainfault_${library})
    endif()
  endforeach()
  set(exported "${CMAKE_CURRENT_BINARY_DIR}/${target}_libraries.cmake")
  export(TARGETS plainfault_check ${libraries} NAMESPACE plainfault:: FILE "${exported}")

  ExternalProject_Add(${target}
    SOURCE_DIR "${PROJECT_SOURCE_DIR}/cmake/bindings"
    BINARY_DIR "${arg_FOLDER}"
    CMAKE_ARGS "-DLIBRARIES=${exported}" "-DPLAINFAULT_PYTHON=${arg_PYTHON}"
               "-DPLAINFAULT_WERROR=${PLAINFAULT_WERROR}" -DCMAKE_BUILD_TYPE=Release
               "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
               "-DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}"
    INSTALL_COMMAND ""
    BUILD_ALWAYS ON
    EXCLUDE_FROM_ALL ON)
  if(arg_ALL)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL OFF)
  endif()
  add_dependencies(${target} ${libraries})
endfunction()
