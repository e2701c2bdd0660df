plainfault_optional(PLAINFAULT_CUDA "the CUDA back end"
                    "put nvcc 12 or later on PATH, or set CUDAToolkit_ROOT" CUDAToolkit 12.0)
if(NOT PLAINFAULT_CUDA_FOUND)
  return()
endif()

# Always static: each copy of CUDA's runtime has its own last error, so this library must use the
# program's copy. The program's CUDA_RUNTIME_LIBRARY picks that copy, as it does for nvcc.
plainfault_library(cuda NEEDS CUDAToolkit@${CUDAToolkit_VERSION_MAJOR}
  SOURCES STATIC allocator.cpp captures.cpp device.cpp status.cpp stream.cpp transport.cpp)
set(runtime "$<UPPER_CASE:$<TARGET_PROPERTY:CUDA_RUNTIME_LIBRARY>>")
target_link_libraries(plainfault_cuda PUBLIC CUDA::toolkit INTERFACE
  "$<$<STREQUAL:${runtime},SHARED>:CUDA::cudart>"
  "$<$<OR:$<STREQUAL:${runtime},STATIC>,$<STREQUAL:${runtime},>>:CUDA::cudart_static>")

# For a folder with .cu files. Sets PLAINFAULT_NVCC_WORKS, and enables the language if it does.
macro(plainfault_enable_nvcc)
  include(CheckLanguage)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Code for Hopper, and PTX for the oldest that CUDA 13 builds for, which other GPUs compile.
    set(CMAKE_CUDA_ARCHITECTURES "90-real;75-virtual" CACHE STRING
        "The GPUs that the project's kernels are built for")
  endif()
  if(NOT DEFINED CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(ENV{CUDACXX} "${CUDAToolkit_NVCC_EXECUTABLE}")
  endif()
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    enable_language(CUDA)
    set(PLAINFAULT_NVCC_WORKS TRUE)
    set(CMAKE_CUDA_STANDARD 17)
    if(PLAINFAULT_WERROR)
      add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
    endif()
  else()
    set(PLAINFAULT_NVCC_WORKS FALSE)
    message(STATUS "plainfault: leaving out the kernels in ${CMAKE_CURRENT_SOURCE_DIR}, since nvcc "
                   "cannot build a program here (set CMAKE_CUDA_HOST_COMPILER to one it supports)")
  endif()
endmacro()
