# The same tests and kernels, with the host's compiler and the doubles of CUDA.
plainfault_test(cuda_double_test LABEL cuda_double
  SOURCES ${kernels} host_kernels.cpp runtime_test.cpp
  LIBRARIES ${suites} cuda_runtime_double cuda_driver_double)
# By an RPATH, which comes before a real driver in LD_LIBRARY_PATH.
target_link_options(cuda_double_test PRIVATE LINKER:--disable-new-dtags
                    LINKER:--wrap=cudaLaunchKernel,--wrap=cudaRuntimeGetVersion)
set_target_properties(cuda_double_test PROPERTIES CUDA_RUNTIME_LIBRARY None
                      INSTALL_RPATH "$ORIGIN/../doubles;$ORIGIN/../doubles/runtime")

set(as_device -O1 -Wno-unknown-pragmas -include "${CMAKE_CURRENT_SOURCE_DIR}/device_side.hpp")
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "${as_device}")
set_property(SOURCE ../fast_math_kernels.cu APPEND PROPERTY COMPILE_OPTIONS -ffast-math)
