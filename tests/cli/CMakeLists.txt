string(ASCII 27 escape)
add_test(NAME cli.UnknownArgumentIsNamedWithItsControlCharactersEscaped
         COMMAND plainfault_cli "a${escape}b")
set_tests_properties(cli.UnknownArgumentIsNamedWithItsControlCharactersEscaped PROPERTIES
  LABELS cli PASS_REGULAR_EXPRESSION "^plainfault: .*not expected: a.x1bb\n")

find_package(Python3 REQUIRED COMPONENTS Interpreter)
if(TARGET plainfault_layer AND TARGET plainfault::opencl)
  add_test(NAME cli.HelpIsEnoughToUseEachCommand COMMAND Python3::Interpreter -B
           "${CMAKE_CURRENT_SOURCE_DIR}/help_test.py" $<TARGET_FILE:plainfault_cli>)
  set_tests_properties(cli.HelpIsEnoughToUseEachCommand PROPERTIES LABELS cli)
endif()

if(NOT TARGET plainfault::record OR NOT UNIX)
  return()
endif()

add_test(NAME record.ReportAndDevicesCommands
         COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/commands.sh" $<TARGET_FILE:plainfault_cli>
                 "${PROJECT_SOURCE_DIR}/tests/record/samples" $<TARGET_EXISTS:plainfault::opencl>)
set_tests_properties(record.ReportAndDevicesCommands PROPERTIES LABELS record)

if(TARGET plainfault_watch AND CMAKE_READELF)
  add_test(NAME cli.LinksNoGpuLoader COMMAND "${CMAKE_READELF}" --dynamic $<TARGET_FILE:plainfault_cli>)
  set_tests_properties(cli.LinksNoGpuLoader PROPERTIES LABELS cli
    PASS_REGULAR_EXPRESSION NEEDED FAIL_REGULAR_EXPRESSION "lib(OpenCL|vulkan|cuda)")
endif()
