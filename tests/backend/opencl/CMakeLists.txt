if(NOT TARGET plainfault::opencl)
  return()
endif()

plainfault_test(opencl_test LABEL opencl
  SOURCES conformance_test.cpp program_test.cpp stream_test.cpp
  LIBRARIES plainfault::opencl plainfault_conformance)
plainfault_embed_text(opencl_test dialect.h)

plainfault_test(opencl_allocator_test LABEL opencl SOURCES allocator_test.cpp
  LIBRARIES plainfault::opencl allocator_conformance ${CMAKE_DL_LIBS})
