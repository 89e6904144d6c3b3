tamis_add_test(system_test fork_test.cc kill_test.cc process_limits_test.cc threads_test.cc)

# LevelDB is not built with the sanitizers.
if(NOT TAMIS_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  find_package(leveldb CONFIG QUIET)
  if(leveldb_FOUND)
    tamis_add_test(leveldb_test leveldb_test.cc)
    target_link_libraries(leveldb_test PRIVATE leveldb::leveldb)
  else()
    tamis_leave_out(leveldb_test "it needs LevelDB")
  endif()
else()
  tamis_leave_out(leveldb_test "it runs only in a native build without a sanitizer")
endif()

add_executable(mount_test mount_test.cc)
target_link_libraries(mount_test PRIVATE tamis_test_support GTest::gtest_main)
add_test(NAME MountTest COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/in_namespace.sh $<TARGET_FILE:mount_test>)
set_tests_properties(MountTest PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
