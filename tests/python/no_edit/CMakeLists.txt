if(NOT TARGET plainfault_layer)
  return()
endif()

python_test(no_edit .)

# How a child ends differs between versions of Python.
if(TARGET oldest_bindings)
  ExternalProject_Get_Property(oldest_bindings BINARY_DIR)
  add_test(NAME python.no_edit_oldest
           COMMAND "${PLAINFAULT_OLDEST_PYTHON}" -B -m pytest -q -rs -p no:cacheprovider
                   "${CMAKE_CURRENT_SOURCE_DIR}/children_test.py")
  set_tests_properties(python.no_edit_oldest PROPERTIES LABELS python TIMEOUT 600 ENVIRONMENT
    "PYTHONPATH=${BINARY_DIR}/python;PLAINFAULT_BUILD_DIR=${PROJECT_BINARY_DIR}")
endif()
