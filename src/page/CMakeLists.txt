if(NOT TARGET plainfault::record)
  return()
endif()

find_package(nlohmann_json REQUIRED)

file(GLOB assets CONFIGURE_DEPENDS assets/*)
add_custom_command(OUTPUT page_template.inc
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=page_template.inc -P "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake"
  DEPENDS embed.cmake ${assets}
  VERBATIM)

plainfault_part(page SOURCES outputs.cpp page.cpp page_data.cpp sources.cpp page_template.inc
                LIBRARIES plainfault::record)
target_include_directories(plainfault_page PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(plainfault_page PRIVATE nlohmann_json::nlohmann_json)
