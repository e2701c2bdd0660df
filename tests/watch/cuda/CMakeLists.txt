if(NOT TARGET plainfault_layer OR PLAINFAULT_SANITIZED)
  return()
endif()

function(skipped_cuda_run_test name reason)
  add_test(NAME cuda_run.${name} COMMAND "${CMAKE_COMMAND}" -E echo "skipped: ${reason}")
  set_tests_properties(cuda_run.${name} PROPERTIES LABELS cuda-run
                       SKIP_REGULAR_EXPRESSION "skipped: ")
endfunction()

if(NOT TARGET cuda_runtime_double)
  skipped_cuda_run_test(all "this build has no toolkit of CUDA 13, which the doubles need")
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(CUDAToolkit QUIET)
set(doubles "${PROJECT_BINARY_DIR}/tests/doubles/cuda")

# cuda_run_test(NAME [PYTHON]) runs NAME_test.py.
function(cuda_run_test name)
  set(python Python3::Interpreter)
  if(ARGN)
    set(python "${ARGN}")
  endif()
  add_test(NAME cuda_run.${name} COMMAND "${python}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py" -v)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 headers)
  cmake_path(GET CUDA_cudart_LIBRARY PARENT_PATH runtime)
  set(variables "PLAINFAULT=$<TARGET_FILE:plainfault_cli>" "SUBJECTS=${CMAKE_CURRENT_BINARY_DIR}"
      "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/watch/run" "CUDA_DOUBLES=${doubles}"
      "PLAINFAULT_PACKAGE=${PROJECT_BINARY_DIR}/python"
      "CUDA_HEADERS=${headers}" "CUDA_RUNTIME=${runtime}"
      "NVIDIA_DRIVER=${PROJECT_SOURCE_DIR}/build/conda/cuda-compat-impl/cuda-compat")
  set_tests_properties(cuda_run.${name} PROPERTIES LABELS cuda-run TIMEOUT 600
                       ENVIRONMENT "${variables}")
endfunction()

# loader(NAME [LINK_OPTION...]). With no RPATH but what the options give, a test chooses the driver.
function(loader name)
  plainfault_program(${name} SOURCES loader.cpp LIBRARIES CUDA::toolkit ${CMAKE_DL_LIBS})
  plainfault_unoptimized(${name})
  set_target_properties(${name} PROPERTIES SKIP_BUILD_RPATH ON)
  if(ARGN)
    target_link_libraries(${name} PRIVATE cuda_driver_double)
    target_link_options(${name} PRIVATE ${ARGN})
  endif()
endfunction()

loader(loader)
loader(loader_linked LINKER:--no-as-needed)
loader(loader_runpath LINKER:--no-as-needed,--enable-new-dtags "LINKER:-rpath,${doubles}")
loader(loader_rpath LINKER:--no-as-needed,--disable-new-dtags "LINKER:-rpath,${doubles}")
cuda_run_test(loading)

plainfault_enable_nvcc()
if(PLAINFAULT_NVCC_WORKS)
  add_library(nvcc_client OBJECT clients/nvcc_client.cu)
  target_compile_options(nvcc_client PRIVATE -g -O0)
  plainfault_program(nvcc_static LIBRARIES nvcc_client)
  # The double has the name and the symbols of NVIDIA's shared runtime, so this runs on either.
  plainfault_program(nvcc_shared LIBRARIES nvcc_client cuda_runtime_double)
  set_target_properties(nvcc_shared PROPERTIES CUDA_RUNTIME_LIBRARY None SKIP_BUILD_RPATH ON)
  cuda_run_test(nvcc)
else()
  skipped_cuda_run_test(nvcc "nvcc cannot build a program here")
endif()

if(PLAINFAULT_HEAVY_TESTS)
  cuda_run_test(python_clients "${PLAINFAULT_PYTHON}")
  cuda_run_test(pytorch "${PLAINFAULT_PYTHON}")
endif()
