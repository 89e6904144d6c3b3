find_package(benchmark CONFIG QUIET)

# A shared library hides the internals that this calls.
if(benchmark_FOUND AND NOT BUILD_SHARED_LIBS AND NOT TAMIS_SANITIZE)
  add_executable(engine_parts_bench engine_parts_bench.cc)
  target_link_libraries(engine_parts_bench PRIVATE tamis_bench benchmark::benchmark)
endif()
