if(NOT TARGET plainfault_layer OR NOT TARGET cuda_driver_double)
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)

plainfault_program(driver_subject SOURCES driver_subject.cpp layout.cpp
                   LIBRARIES cuda_driver_double plainfault::plainfault)
target_include_directories(driver_subject PRIVATE "${PROJECT_SOURCE_DIR}/src")
plainfault_unoptimized(driver_subject)
target_compile_options(driver_subject PRIVATE -g)

add_library(joining_library MODULE joining_library.cpp)
target_link_libraries(joining_library PRIVATE cuda_driver_double)
target_link_options(joining_library PRIVATE "LINKER:-z,now")
plainfault_warnings(joining_library)

foreach(name memory launches)
  add_test(NAME cuda_run.driver_${name}
           COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(cuda_run.driver_${name} PROPERTIES LABELS cuda-run TIMEOUT 300 ENVIRONMENT
    "PLAINFAULT=$<TARGET_FILE:plainfault_cli>;SUBJECTS=${CMAKE_CURRENT_BINARY_DIR};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../run")
endforeach()
