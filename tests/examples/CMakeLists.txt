find_package(Python3 REQUIRED COMPONENTS Interpreter)
foreach(example cache_guard signup_service)
  if(TARGET ${example})
    add_test(NAME Example.${example}
      COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${example}_test.py
        $<TARGET_FILE_DIR:${example}>)
    set_tests_properties(Example.${example} PROPERTIES TIMEOUT 300)
  endif()
endforeach()
if(TARGET signup_service)
  set_tests_properties(Example.signup_service PROPERTIES ENVIRONMENT_MODIFICATION
    "TSAN_OPTIONS=string_append: suppressions=${CMAKE_CURRENT_SOURCE_DIR}/tsan_suppressions.txt")
endif()
