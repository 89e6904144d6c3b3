# tamis::redis, a second library, so that the first needs no hiredis.
if(PROJECT_IS_TOP_LEVEL)
  set(TAMIS_REDIS AUTO CACHE STRING "Build RedisBloomFilter: ON, OFF, or AUTO if hiredis is found")
endif()
if(TAMIS_REDIS STREQUAL "AUTO")
  pkg_check_modules(TAMIS_HIREDIS IMPORTED_TARGET GLOBAL hiredis)
elseif(TAMIS_REDIS)
  pkg_check_modules(TAMIS_HIREDIS REQUIRED IMPORTED_TARGET GLOBAL hiredis)
endif()
if(NOT TAMIS_REDIS OR NOT TAMIS_HIREDIS_FOUND)
  if(TAMIS_REDIS)
    tamis_leave_out(tamis_redis "it needs hiredis")
  endif()
  return()
endif()

add_library(tamis_redis
  remote/redis/client.cc remote/redis/connection.cc remote/redis/redis_bloom_filter.cc
  remote/redis/stored_filter.cc remote/redis/url.cc)
add_library(tamis::redis ALIAS tamis_redis)
# A shared libtamis hides its internals, so of those this library may use only inline ones.
target_include_directories(tamis_redis PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tamis_redis PUBLIC tamis PRIVATE PkgConfig::TAMIS_HIREDIS)
target_link_options(tamis_redis PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_target_properties(tamis_redis PROPERTIES
  EXPORT_NAME redis POSITION_INDEPENDENT_CODE ON DEFINE_SYMBOL "" VISIBILITY_INLINES_HIDDEN ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map UNITY_BUILD ${TAMIS_UNITY})
