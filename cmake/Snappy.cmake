# Defines tamis::snappy if Snappy is found. The build and the installed package both use this file.
# Snappy itself installs no pkg-config file, and Debian's CMake package of it names /usr even when
# cross-compiling, so the files are looked for directly.
if(TARGET tamis::snappy)
  return()
endif()

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(TAMIS_SNAPPY_PC QUIET snappy)
endif()
find_path(TAMIS_SNAPPY_INCLUDE_DIR snappy.h HINTS ${TAMIS_SNAPPY_PC_INCLUDE_DIRS})
find_library(TAMIS_SNAPPY_LIBRARY snappy HINTS ${TAMIS_SNAPPY_PC_LIBRARY_DIRS})

if(TAMIS_SNAPPY_INCLUDE_DIR AND TAMIS_SNAPPY_LIBRARY)
  add_library(tamis::snappy UNKNOWN IMPORTED GLOBAL)
  set_target_properties(tamis::snappy PROPERTIES
    IMPORTED_LOCATION ${TAMIS_SNAPPY_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${TAMIS_SNAPPY_INCLUDE_DIR})
endif()
