# cmake -DOUTPUT=file -P embed.cmake
# Writes assets/page.html, with the styles and scripts that it names put in place, as a list of byte
# values.

cmake_minimum_required(VERSION 3.21)

set(assets "${CMAKE_CURRENT_LIST_DIR}/assets")
file(READ "${assets}/page.html" page)

function(inline_assets pattern tag)
  while(page MATCHES "${pattern}")
    file(READ "${assets}/${CMAKE_MATCH_1}" text)
    string(REPLACE "${CMAKE_MATCH_0}" "<${tag}>\n${text}</${tag}>" page "${page}")
  endwhile()
  set(page "${page}" PARENT_SCOPE)
endfunction()

inline_assets("<link rel=\"stylesheet\" href=\"([^\"]+)\">" style)
inline_assets("<script src=\"([^\"]+)\"></script>" script)

string(HEX "${page}" bytes)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
string(REPLACE "0x0a," "0x0a,\n" bytes "${bytes}")
file(WRITE "${OUTPUT}" "${bytes}")
