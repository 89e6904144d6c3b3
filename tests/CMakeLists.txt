find_package(GTest REQUIRED)
include(GoogleTest)

# Tests take far longer to optimize than to run.
add_compile_options($<$<CONFIG:Release,RelWithDebInfo>:-O1>)

# The shared library hides the internals, so tests always link a static one.
if(BUILD_SHARED_LIBS)
  add_library(tamis_static STATIC $<TARGET_OBJECTS:tamis>)
  target_include_directories(tamis_static PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(tamis_static PUBLIC Threads::Threads PRIVATE PkgConfig::TAMIS_SNAPPY)
else()
  add_library(tamis_static ALIAS tamis)
endif()

# A GoogleTest program that may include the library's private headers.
function(tamis_add_test name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE tamis_test_support GTest::gtest_main)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${TAMIS_UNITY} UNITY_BUILD_BATCH_SIZE 8)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
endfunction()

add_subdirectory(support)
add_subdirectory(util)
add_subdirectory(table)
add_subdirectory(db)
add_subdirectory(engine)
add_subdirectory(repair)
add_subdirectory(docs)
add_subdirectory(stress)
add_subdirectory(fuzz)
add_subdirectory(golden)
add_subdirectory(system)
if(TAMIS_BUILD_TOOLS)
  add_subdirectory(tools)
  add_subdirectory(bench)
endif()
