# `scripts/setup all` puts conda-forge's llama.cpp here. For another ggml, set PLAINFAULT_GGML.
set(PLAINFAULT_GGML "${PROJECT_SOURCE_DIR}/build/conda/llama.cpp" CACHE PATH
    "The prefix of an installed ggml")
find_path(GGML_HEADERS ggml-cpu.h PATHS "${PLAINFAULT_GGML}/include" NO_DEFAULT_PATH)
find_library(GGML_BASE ggml-base PATHS "${PLAINFAULT_GGML}/lib" NO_DEFAULT_PATH)
find_library(GGML_CPU ggml-cpu PATHS "${PLAINFAULT_GGML}/lib" NO_DEFAULT_PATH)
if(NOT GGML_HEADERS OR NOT GGML_BASE OR NOT GGML_CPU)
  return()
endif()

# ggml's own CMake package would also need every back end that it was built with.
add_library(released_ggml INTERFACE)
target_include_directories(released_ggml SYSTEM INTERFACE "${GGML_HEADERS}")
target_link_libraries(released_ggml INTERFACE "${GGML_CPU}" "${GGML_BASE}")

plainfault_example(ggml SOURCES main.cpp LIBRARIES released_ggml plainfault::plainfault)
