# Says that an optional part is not built. The part also becomes a skipped test, NotBuilt.NAME, so
# that CI can tell whether that is expected.
function(tamis_leave_out name reason)
  message(STATUS "Not building ${name}: ${reason}")
  if(TAMIS_BUILD_TESTS)
    add_test(NAME NotBuilt.${name} COMMAND ${CMAKE_COMMAND} -E echo "not built: ${reason}")
    set_tests_properties(NotBuilt.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "not built")
  endif()
endfunction()
