# ../cuda has cuda_run_test, and says so if this build cannot run these.
if(NOT COMMAND cuda_run_test OR NOT TARGET cuda_runtime_double)
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(CUDAToolkit QUIET)
set(doubles "${PROJECT_BINARY_DIR}/tests/doubles/cuda")

cuda_run_test(interpreter)

plainfault_enable_nvcc()
if(NOT PLAINFAULT_NVCC_WORKS)
  skipped_cuda_run_test(checked_nvcc "nvcc cannot build a program here")
  return()
endif()

function(checked_program name)
  plainfault_program(${name} SOURCES clients/nvcc_kernels.cu LIBRARIES cuda_runtime_double)
  target_compile_options(${name} PRIVATE -g -O0 ${ARGN})
  set_target_properties(${name} PROPERTIES CUDA_RUNTIME_LIBRARY None SKIP_BUILD_RPATH ON
                                           CUDA_ARCHITECTURES 90)
endfunction()

function(checked_test name)
  cuda_run_test(${ARGV})
  set_property(TEST cuda_run.${name} APPEND PROPERTY ENVIRONMENT "CUDA_BIN=${CUDAToolkit_BIN_DIR}"
               "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/watch/run:${PROJECT_SOURCE_DIR}/tests/watch/cuda")
endfunction()

checked_program(nvcc_kernels -lineinfo)
checked_program(nvcc_kernels_debug -G)
checked_test(checked_nvcc)
checked_test(awkward)
checked_test(generated)
if(PLAINFAULT_HEAVY_TESTS)
  checked_test(checked_python "${PLAINFAULT_PYTHON}")
endif()
