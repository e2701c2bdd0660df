find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME ci.EachTestRunsOnceAndSkipsAreNamed
         COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/skips_test.py")
set_tests_properties(ci.EachTestRunsOnceAndSkipsAreNamed PROPERTIES LABELS ci)
