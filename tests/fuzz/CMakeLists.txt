add_library(tamis_fuzz_support STATIC reseal.cc sandwich.cc specimen.cc)
target_link_libraries(tamis_fuzz_support PUBLIC tamis_test_support)
set_target_properties(tamis_fuzz_support PROPERTIES UNITY_BUILD ${TAMIS_UNITY})

# Both drivers are compiled in every build, so that neither can rot.
foreach(driver libfuzzer seeded)
  add_library(tamis_${driver}_driver OBJECT ${driver}_driver.cc)
  target_link_libraries(tamis_${driver}_driver PUBLIC tamis_fuzz_support)
endforeach()

# A target is a file NAME_target.cc; see target.h.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_target.cc)
foreach(source IN LISTS sources)
  string(REPLACE _target.cc "" name ${source})
  add_executable(fuzz_${name} ${source})
  if(TAMIS_SANITIZE MATCHES fuzzer)
    target_link_libraries(fuzz_${name} PRIVATE tamis_libfuzzer_driver)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz_${name} PRIVATE tamis_seeded_driver GTest::gtest_main)
    gtest_discover_tests(fuzz_${name} TEST_SUFFIX /${name}
      DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
  endif()
endforeach()

tamis_add_test(forgery_test forgery_test.cc)
target_link_libraries(forgery_test PRIVATE tamis_fuzz_support)
