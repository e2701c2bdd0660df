plainfault_test(slowdowns_test LABEL bench SOURCES slowdowns_test.cpp)
target_include_directories(slowdowns_test PRIVATE "${PROJECT_SOURCE_DIR}/bench")
