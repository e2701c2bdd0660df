# plainfault_add_shader(TARGET SOURCE [NAME name] [OPTIONS glslang options...])
#
# Compiles a GLSL compute shader and runs the pass on it. TARGET's sources can then include
# "NAME.inc" between the braces of a uint32_t array; NAME.spv has the same words. Both are in the
# folder TARGET_shaders of the current build folder. NAME defaults to the name of SOURCE.
#
# Set PLAINFAULT_GLSLANG or PLAINFAULT_PROGRAM to choose the tools, as a cross build must.
function(plainfault_add_shader target source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "NAME" "OPTIONS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "plainfault_add_shader: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  find_program(PLAINFAULT_GLSLANG NAMES glslang glslangValidator HINTS "$ENV{VULKAN_SDK}/bin")
  if(NOT PLAINFAULT_GLSLANG)
    message(FATAL_ERROR "plainfault_add_shader needs glslang (Debian: glslang-tools)")
  endif()
  if(TARGET plainfault_spirv_program AND NOT PLAINFAULT_PROGRAM)
    set(program plainfault_spirv_program)
  elseif(TARGET plainfault_cli AND TARGET plainfault_spirv AND NOT PLAINFAULT_PROGRAM)
    set(program plainfault_cli)
  else()
    get_target_property(headers plainfault::check INTERFACE_INCLUDE_DIRECTORIES)
    find_program(PLAINFAULT_PROGRAM NAMES plainfault-spirv plainfault NAMES_PER_DIR
                 HINTS "${headers}/../bin")
    if(NOT PLAINFAULT_PROGRAM)
      message(FATAL_ERROR "plainfault_add_shader needs the SPIR-V pass. Build plainfault where it "
                          "finds SPIRV-Tools and SPIRV-Headers (Debian: spirv-tools spirv-headers), "
                          "or name plainfault-spirv or the plainfault command in PLAINFAULT_PROGRAM")
    endif()
    set(program "${PLAINFAULT_PROGRAM}")
  endif()
  set(subcommand spirv)
  if(program MATCHES "plainfault[-_]spirv[^/]*$")
    set(subcommand "")
  endif()

  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  if(NOT arg_NAME)
    cmake_path(GET source FILENAME arg_NAME)
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_shaders")
  set(stem "${folder}/${arg_NAME}")
  file(MAKE_DIRECTORY "${folder}")
  set(includes "$<TARGET_PROPERTY:plainfault::check,INTERFACE_INCLUDE_DIRECTORIES>")
  add_custom_command(OUTPUT "${stem}.raw"
    COMMAND "${PLAINFAULT_GLSLANG}" --quiet -V -g -S comp "-I$<JOIN:${includes},;-I>" ${arg_OPTIONS}
            --depfile "${stem}.d" -o "${stem}.raw" "${source}"
    DEPENDS "${source}"
    DEPFILE "${stem}.d"
    COMMENT "Compiling the shader ${arg_NAME}"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_command(OUTPUT "${stem}.spv" "${stem}.inc"
    COMMAND "${program}" ${subcommand} "${stem}.raw" -o "${stem}.spv"
            --initializer "${stem}.inc" --strip-prefix "${CMAKE_CURRENT_SOURCE_DIR}/"
    DEPENDS "${stem}.raw" "${program}"
    COMMENT "Embedding the checks of ${arg_NAME}"
    VERBATIM)
  target_sources(${target} PRIVATE "${stem}.inc")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
