find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(PLAINFAULT_LIBELF QUIET IMPORTED_TARGET GLOBAL libelf)
endif()
if(NOT PLAINFAULT_LIBELF_FOUND)
  message(STATUS "plainfault: leaving out the decode command, since libelf was not found "
                 "(install libelf-dev and pkg-config)")
  return()
endif()

plainfault_part(decode SOURCES elf_section.cpp log_filter.cpp site_table.cpp token_text.cpp
                LIBRARIES plainfault::check PkgConfig::PLAINFAULT_LIBELF)
