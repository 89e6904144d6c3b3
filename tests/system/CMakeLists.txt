tamis_add_test(system_test kill_test.cc threads_test.cc)

add_executable(mount_test mount_test.cc)
target_link_libraries(mount_test PRIVATE tamis_test_support GTest::gtest_main)
add_test(NAME MountTest COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/in_namespace.sh $<TARGET_FILE:mount_test>)
set_tests_properties(MountTest PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
