# CTest reads this folder last, so the file can name the tests of any other.
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_SOURCE_DIR}/long_first.cmake")
