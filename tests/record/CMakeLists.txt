if(NOT TARGET plainfault::record)
  return()
endif()

plainfault_test(record_test LABEL record
                SOURCES manual_test.cpp profile_test.cpp record_test.cpp stack_test.cpp
                LIBRARIES plainfault::record)
target_compile_definitions(record_test PRIVATE "SAMPLES=\"${CMAKE_CURRENT_SOURCE_DIR}/samples/\"")
set_source_files_properties(stack_test.cpp PROPERTIES COMPILE_OPTIONS -g)

# It caps its address space, which a sanitizer's shadow memory would not survive.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT PLAINFAULT_SANITIZED)
  plainfault_test(short_heap_test LABEL record SOURCES short_heap_test.cpp
                  LIBRARIES plainfault::record)
  target_compile_options(short_heap_test PRIVATE -g)
endif()
