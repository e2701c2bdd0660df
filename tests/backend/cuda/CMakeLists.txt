function(skipped_test name reason)
  add_test(NAME cuda.${name} COMMAND "${CMAKE_COMMAND}" -E echo "skipped: ${reason}")
  set_tests_properties(cuda.${name} PROPERTIES LABELS cuda SKIP_REGULAR_EXPRESSION "skipped: ")
endfunction()

function(command_test name)
  add_test(NAME cuda.${name} COMMAND ${ARGN})
  set_tests_properties(cuda.${name} PROPERTIES LABELS cuda)
endfunction()

if(PLAINFAULT_HEAVY_TESTS)
  find_program(PLAINFAULT_HIPCC hipcc)
  foreach(kernels plain own)
    if(PLAINFAULT_HIPCC)
      command_test(Hip.${kernels}_kernels_compile
        "${CMAKE_COMMAND}" -E env HIP_PLATFORM=amd "${PLAINFAULT_HIPCC}" -x hip -std=c++17 -O2
        --offload-arch=gfx90a -Wall -Wextra -Werror "-I${PROJECT_SOURCE_DIR}/include"
        "-I${PROJECT_SOURCE_DIR}/tests" -c "${CMAKE_CURRENT_SOURCE_DIR}/${kernels}_kernels.cu"
        -o hip_${kernels}.o)
    else()
      skipped_test(Hip.${kernels}_kernels_compile "hipcc was not found")
    endif()
  endforeach()
endif()

if(NOT TARGET plainfault::cuda)
  if(NOT PLAINFAULT_SANITIZED)
    skipped_test(BackEnd "this build has no CUDA toolkit")
  endif()
  return()
endif()
find_package(CUDAToolkit QUIET)

if(CUDAToolkit_VERSION MATCHES "^13\\.0\\." AND CMAKE_READELF)
  command_test(Footprint.three_checks_fit_the_limits "${CMAKE_COMMAND}"
    "-DNVCC=${CUDAToolkit_NVCC_EXECUTABLE}" "-DREADELF=${CMAKE_READELF}"
    "-DINCLUDE=${PROJECT_SOURCE_DIR}/include" -P "${CMAKE_CURRENT_SOURCE_DIR}/footprint.cmake")
else()
  skipped_test(Footprint.three_checks_fit_the_limits "the limits are for nvcc 13.0, with readelf")
endif()

# few_registers(NAME OPTION...)
function(few_registers name)
  command_test(FewRegisters.${name} "${CUDAToolkit_NVCC_EXECUTABLE}" ${ARGN} -cubin
    "-I${PROJECT_SOURCE_DIR}/include" "${CMAKE_CURRENT_SOURCE_DIR}/few_registers.cu" -o ${name}.cubin)
endfunction()
few_registers(separate_compilation -arch=sm_90 -rdc=true)
few_registers(separate_compilation_for_a_debugger -arch=sm_90 -rdc=true -G)
few_registers(specialised_warps -gencode arch=compute_90a,code=sm_90a)

if(TARGET CUDA::nvrtc)
  plainfault_test(cuda_nvrtc_test LABEL cuda SOURCES nvrtc_test.cpp
                  LIBRARIES plainfault::plainfault CUDA::nvrtc)
  target_compile_definitions(cuda_nvrtc_test PRIVATE "TESTS_FOLDER=\"${PROJECT_SOURCE_DIR}/tests\"")
else()
  skipped_test(Nvrtc "this toolkit has no NVRTC")
endif()

# One set of tests, linked once with CUDA's runtime and once with its double.
add_library(cuda_tests OBJECT allocator_test.cpp conformance_test.cpp device.cpp graph_test.cpp
            stream_test.cpp)
target_link_libraries(cuda_tests PUBLIC plainfault::cuda GTest::gmock)
target_include_directories(cuda_tests PRIVATE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tests")
plainfault_warnings(cuda_tests)
plainfault_unoptimized(cuda_tests)
set(suites cuda_tests plainfault_conformance allocator_conformance)
set(kernels fast_math_kernels.cu no_reporting_kernels.cu own_kernels.cu plain_kernels.cu)
list(TRANSFORM kernels PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")

if(TARGET cuda_runtime_double)
  add_subdirectory(double)
else()
  skipped_test(double "the doubles of CUDA need Linux and the headers of CUDA 13")
endif()

plainfault_enable_nvcc()
if(PLAINFAULT_NVCC_WORKS)
  plainfault_test(cuda_gpu_test LABEL cuda SOURCES ${kernels} LIBRARIES ${suites})
  set_source_files_properties(fast_math_kernels.cu PROPERTIES COMPILE_OPTIONS --use_fast_math)
else()
  skipped_test(gpu "nvcc cannot build a program here")
endif()
