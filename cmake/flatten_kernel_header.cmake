# cmake -DHEADER=kernel.h -DOUTPUT=file -P flatten_kernel_header.cmake
# Writes a kernel's header and all that it includes, to go between the braces of an array of strings.

cmake_minimum_required(VERSION 3.21)
include("${CMAKE_CURRENT_LIST_DIR}/flatten.cmake")

# No run-time compiler takes plain C.
set(languages_left_out "${root}/include/plainfault/kernel/c.h")
flatten("${HEADER}" text)
kernel_literals("${text}" literals)
file(WRITE "${OUTPUT}" "${literals}")
