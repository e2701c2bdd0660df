if(TARGET plainfault_rewritten)
  plainfault_test(range_test LABEL bounds SOURCES prover/range_test.cpp LIBRARIES plainfault_rewritten)
endif()

add_subdirectory(spirv)
