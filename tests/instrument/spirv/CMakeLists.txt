if(NOT TARGET plainfault_spirv OR NOT PLAINFAULT_GLSLANG OR NOT UNIX)
  return()
endif()

add_test(NAME vulkan.SpirvCommand
         COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/command.sh" $<TARGET_FILE:plainfault_cli>
                 "${PLAINFAULT_GLSLANG}" "${PROJECT_SOURCE_DIR}/include")
set_tests_properties(vulkan.SpirvCommand PROPERTIES LABELS vulkan)

if(TARGET plainfault::vulkan)
  add_test(NAME vulkan.ExampleBuildsAgainstTheInstalledPackage
           COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/installed.sh" "${CMAKE_COMMAND}"
                   "${PROJECT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/examples/vulkan_gather")
  set_tests_properties(vulkan.ExampleBuildsAgainstTheInstalledPackage PROPERTIES LABELS vulkan)
endif()
