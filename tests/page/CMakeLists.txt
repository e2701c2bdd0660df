if(NOT TARGET plainfault_page OR NOT UNIX)
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(page_test name python)
  add_test(NAME page.${name} COMMAND "${python}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(page.${name} PROPERTIES LABELS page TIMEOUT 300
                       ENVIRONMENT "PLAINFAULT=$<TARGET_FILE:plainfault_cli>")
endfunction()

page_test(command "${Python3_EXECUTABLE}")
if(PLAINFAULT_HEAVY_TESTS)
  page_test(browser "${PLAINFAULT_PYTHON}")
endif()
