# Tests of CI's own checks, and of how the project builds on other systems.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(tamis_add_project_test name script)
  add_test(NAME Project.${name}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(Project.${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
endfunction()

tamis_add_project_test(Layers layers_test.py)
tamis_add_project_test(Lint lint_test.py)
tamis_add_project_test(Skips skips_test.py)
tamis_add_project_test(Musl musl_test.py)
tamis_add_project_test(Portability portability_test.py ${CMAKE_CXX_COMPILER})
