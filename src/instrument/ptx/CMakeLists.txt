plainfault_part(ptx LIBRARIES plainfault::plainfault ${CMAKE_DL_LIBS}
  SOURCES accesses.cpp body.cpp checks.cpp command.cpp image.cpp lines.cpp module.cpp needs.cpp
          plan.cpp provenance.cpp twin.cpp words.cpp)
