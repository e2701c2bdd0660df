plainfault_optional(PLAINFAULT_SPIRV "the SPIR-V pass" "Debian: spirv-tools" SPIRV-Tools)
if(PLAINFAULT_SPIRV_FOUND)
  plainfault_optional(PLAINFAULT_SPIRV "the SPIR-V pass" "Debian: spirv-headers" SPIRV-Headers)
endif()
if(NOT PLAINFAULT_SPIRV_FOUND)
  return()
endif()

plainfault_part(spirv SOURCES lost_bytes.cpp module.cpp pass.cpp sites.cpp tidy.cpp
  LIBRARIES SPIRV-Headers::SPIRV-Headers plainfault::check fmt::fmt
            $<IF:$<TARGET_EXISTS:SPIRV-Tools>,SPIRV-Tools,SPIRV-Tools-static>)

find_program(PLAINFAULT_GLSLANG NAMES glslang glslangValidator)
if(NOT PLAINFAULT_GLSLANG)
  message(STATUS "plainfault: leaving out the programs that have shaders, since glslang was not "
                 "found (Debian: glslang-tools)")
endif()
