# The Python package alone, linked to the libraries of another build. See ../other_python.cmake.
cmake_minimum_required(VERSION 3.21)
project(plainfault_bindings CXX)
cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)

include(../targets.cmake)
find_package(Threads REQUIRED)
find_package(OpenCL QUIET)
find_package(nlohmann_json QUIET)
include("${LIBRARIES}")
add_subdirectory("${PROJECT_SOURCE_DIR}/python" python)
