# The suite that every back end runs. To enrol one, link this and see conformance/backend.hpp.
add_library(plainfault_conformance OBJECT checks_test.cpp real_failures_test.cpp records_test.cpp
            stream_test.cpp suite.cpp)
target_link_libraries(plainfault_conformance PUBLIC plainfault::plainfault GTest::gmock)
target_include_directories(plainfault_conformance PRIVATE "${PROJECT_SOURCE_DIR}/tests")
plainfault_embed_text(plainfault_conformance kernels.inc)
plainfault_warnings(plainfault_conformance)
plainfault_unoptimized(plainfault_conformance)
