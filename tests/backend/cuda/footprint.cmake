# cmake -DNVCC=... -DREADELF=... -DINCLUDE=... -P footprint.cmake
# Fails if checks make a kernel for sm_90 pass these limits.
set(most_registers 24)
set(most_stack 0)
set(most_bytes 4864)
set(most_bytes_added_to_an_instance 2560)

# Compiles a file here, and sets `log`, and `bytes` for the kernel whose name matches.
function(compile file kernel)
  execute_process(COMMAND "${NVCC}" -arch=sm_90 -O3 -cubin -Xptxas -v "-I${INCLUDE}" ${ARGN}
                          "${CMAKE_CURRENT_LIST_DIR}/${file}.cu" -o ${file}.cubin
                  OUTPUT_VARIABLE log ERROR_VARIABLE log ECHO_ERROR_VARIABLE
                  COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND "${READELF}" --sections --wide ${file}.cubin
                  OUTPUT_VARIABLE sections ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
  # The section also holds the functions that the kernel calls.
  string(REGEX MATCH " \\.text\\.${kernel} +PROGBITS +[0-9a-f]+ +[0-9a-f]+ +([0-9a-f]+)" found "${sections}")
  math(EXPR bytes "0x${CMAKE_MATCH_1}")
  set(log "${log}" PARENT_SCOPE)
  set(bytes ${bytes} PARENT_SCOPE)
endfunction()

compile(one_check "_Z4rowsIf[^ ]*" -DCHECKED=0)
set(unchecked ${bytes})
compile(one_check "_Z4rowsIf[^ ]*" -DCHECKED=1)
math(EXPR bytes_added_to_an_instance "${bytes} - ${unchecked}")

compile(three_checks lookup)
string(REGEX MATCH "Used ([0-9]+) registers" found "${log}")
set(registers "${CMAKE_MATCH_1}")
string(REGEX MATCHALL "[0-9]+ bytes stack frame" frames "${log}")
list(TRANSFORM frames REPLACE " .*" "")
list(JOIN frames "+" frames)
math(EXPR stack "${frames}")

foreach(what registers stack bytes bytes_added_to_an_instance)
  if("${${what}}" LESS_EQUAL "${most_${what}}")
    message(STATUS "${what}: ${${what}}, and the limit is ${most_${what}}")
  else()
    message(SEND_ERROR "${what}: ${${what}}, and the limit is ${most_${what}}")
  endif()
endforeach()
