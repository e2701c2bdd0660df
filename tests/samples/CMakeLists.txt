# Each folder holds files as that release wrote them. They are never edited or made again.
if(NOT TARGET plainfault::record OR NOT TARGET plainfault_decode)
  return()
endif()

find_package(nlohmann_json REQUIRED)
plainfault_test(samples_test LABEL samples
  SOURCES samples_test.cpp "${PROJECT_SOURCE_DIR}/src/watch/collector/suppressions.cpp"
  LIBRARIES plainfault::record plainfault_decode nlohmann_json::nlohmann_json)
target_compile_definitions(samples_test PRIVATE "SAMPLES=\"${CMAKE_CURRENT_SOURCE_DIR}/\"")
