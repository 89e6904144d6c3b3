# Sets RESULT to the target of a cpp-httplib that compiles SOURCE. Otherwise it leaves out PROGRAM,
# and RESULT is empty.
function(tamis_find_httplib result program source)
  set(${result} "" PARENT_SCOPE)
  # Some systems install only its pkg-config file, and others only its CMake package.
  pkg_check_modules(TAMIS_HTTPLIB QUIET IMPORTED_TARGET cpp-httplib)
  if(TAMIS_HTTPLIB_FOUND)
    set(target PkgConfig::TAMIS_HTTPLIB)
    set(version ${TAMIS_HTTPLIB_VERSION})
  else()
    find_package(httplib CONFIG QUIET)
    if(httplib_FOUND)
      set(target httplib::httplib)
      set(version ${httplib_VERSION})
    endif()
  endif()
  if(NOT target OR version VERSION_LESS 0.11)
    tamis_leave_out(${program} "it needs cpp-httplib 0.11 or later")
    return()
  endif()

  # Any minor release may change the interface, so all but the one that CI builds with are tried.
  if(version VERSION_GREATER_EQUAL 0.12)
    set(compiles TAMIS_HTTPLIB_${version}_COMPILES)
    if(NOT ${compiles})
      find_package(fmt REQUIRED)
      find_package(nlohmann_json REQUIRED)
      # The target itself may name others, which a trial project cannot see.
      get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
      list(APPEND folders ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
      list(FILTER folders EXCLUDE REGEX "-NOTFOUND$")
      set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
      try_compile(${compiles} ${CMAKE_CURRENT_BINARY_DIR}/httplib SOURCES ${source}
        CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${folders}"
        LINK_LIBRARIES fmt::fmt nlohmann_json::nlohmann_json)
    endif()
    if(NOT ${compiles})
      tamis_leave_out(${program} "it does not compile with cpp-httplib ${version}")
      return()
    endif()
  endif()
  set(${result} ${target} PARENT_SCOPE)
endfunction()
