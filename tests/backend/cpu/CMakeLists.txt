plainfault_test(cpu_test LABEL cpu
  SOURCES conformance_test.cpp fast_math_kernels.cpp no_reporting_kernels.cpp plain_kernels.cpp
          stream_test.cpp
  LIBRARIES plainfault::plainfault plainfault_conformance)
if(NOT MSVC)
  target_sources(cpu_test PRIVATE c_entries.cpp c_fast_math_kernels.c c_no_reporting_kernels.c
                                  c_plain_kernels.c)
  set_source_files_properties(plain_kernels.cpp c_plain_kernels.c PROPERTIES COMPILE_OPTIONS -O2)
  set_source_files_properties(fast_math_kernels.cpp c_fast_math_kernels.c
                              PROPERTIES COMPILE_OPTIONS "-O2;-ffast-math")
endif()
