if(NOT PLAINFAULT_HEAVY_TESTS OR NOT PLAINFAULT_EXAMPLES)
  return()
elseif(NOT TARGET released_ggml)
  message(STATUS "plainfault: leaving out the ggml example and tests, since conda-forge's llama.cpp "
                 "was not found (scripts/setup all, with micromamba)")
  return()
endif()

plainfault_test(ggml_test LABEL ggml SOURCES adapter_test.cpp c_caller.c
                LIBRARIES released_ggml plainfault::plainfault)
target_compile_definitions(ggml_test PRIVATE "EXAMPLE=\"$<TARGET_FILE:example_ggml>\"")
add_dependencies(ggml_test example_ggml)
