add_library(tamis_test_support STATIC
  assertions.cc
  temp_dir.cc)
target_include_directories(tamis_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tamis_test_support PUBLIC tamis::tamis GTest::gtest)
