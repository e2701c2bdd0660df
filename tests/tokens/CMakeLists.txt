if(NOT TARGET plainfault_decode)
  return()
endif()

# The test firmware, built to run on this machine.
foreach(level IN ITEMS TEXT TOKENS)
  plainfault_program(decode_firmware_${level} LIBRARIES plainfault::check
    SOURCES ../firmware/checks.cpp ../firmware/host_board.cpp)
  target_compile_definitions(decode_firmware_${level} PRIVATE PF_HOSTED=0 PF_MESSAGES=PF_${level})
  target_compile_options(decode_firmware_${level} PRIVATE -O0 -fno-exceptions -fno-rtti)
endforeach()

plainfault_test(decode_test LABEL decode SOURCES command_test.cpp log_filter_test.cpp
                LIBRARIES plainfault_decode plainfault::check)
target_compile_definitions(decode_test PRIVATE
  "PLAINFAULT=\"$<TARGET_FILE:plainfault_cli>\""
  "TEXT_FIRMWARE=\"$<TARGET_FILE:decode_firmware_TEXT>\""
  "TOKEN_FIRMWARE=\"$<TARGET_FILE:decode_firmware_TOKENS>\""
  "SAMPLES=\"${CMAKE_CURRENT_SOURCE_DIR}/samples\"")
add_dependencies(decode_test plainfault_cli decode_firmware_TEXT decode_firmware_TOKENS)
