plainfault_optional(PLAINFAULT_SPIRV "the SPIR-V pass" "Debian: spirv-tools" SPIRV-Tools)
if(PLAINFAULT_SPIRV_FOUND)
  plainfault_optional(PLAINFAULT_SPIRV "the SPIR-V pass" "Debian: spirv-headers" SPIRV-Headers)
endif()
if(NOT PLAINFAULT_SPIRV_FOUND)
  return()
endif()

plainfault_part(spirv SOURCES files.cpp lost_bytes.cpp module.cpp pass.cpp sites.cpp tidy.cpp
  LIBRARIES SPIRV-Headers::SPIRV-Headers plainfault::plainfault
            $<IF:$<TARGET_EXISTS:SPIRV-Tools>,SPIRV-Tools,SPIRV-Tools-static>)

if(NOT CMAKE_CROSSCOMPILING)
  plainfault_program(plainfault_spirv_program SOURCES main.cpp LIBRARIES plainfault_spirv)
  set_target_properties(plainfault_spirv_program PROPERTIES
    OUTPUT_NAME plainfault-spirv RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  # The command has the same pass.
  if(NOT PLAINFAULT_TOOLS)
    install(TARGETS plainfault_spirv_program)
  endif()
endif()

find_program(PLAINFAULT_GLSLANG NAMES glslang glslangValidator)
if(NOT PLAINFAULT_GLSLANG)
  message(STATUS "plainfault: leaving out the programs that have shaders, since glslang was not "
                 "found (Debian: glslang-tools)")
endif()
