tamis_add_test(redis_test
  failover_test.cc redis_bloom_filter_test.cc redis_server.cc relay.cc url_test.cc waiting_test.cc)
target_link_libraries(redis_test PRIVATE tamis::redis PkgConfig::TAMIS_HIREDIS ${CMAKE_DL_LIBS})

if(TAMIS_BUILD_TOOLS)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_test(NAME Script.filter_redis
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/redis_server.py
      ${PROJECT_SOURCE_DIR}/tests/tools/run_script.sh $<TARGET_FILE_DIR:tamis_cli>
      ${CMAKE_CURRENT_SOURCE_DIR}/filter_redis.txt)
  set_tests_properties(Script.filter_redis PROPERTIES TIMEOUT 300)
endif()
