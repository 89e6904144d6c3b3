find_package(benchmark CONFIG QUIET)

# A shared library hides the internals that this calls.
if(benchmark_FOUND AND NOT BUILD_SHARED_LIBS AND NOT TAMIS_SANITIZE)
  add_executable(engine_parts_bench engine_parts_bench.cc)
  target_link_libraries(engine_parts_bench PRIVATE tamis_bench benchmark::benchmark)
endif()

find_library(TAMIS_LIBBLOOM bloom)
find_path(TAMIS_LIBBLOOM_INCLUDE_DIR bloom.h)
if(benchmark_FOUND AND TAMIS_LIBBLOOM AND TAMIS_LIBBLOOM_INCLUDE_DIR AND NOT TAMIS_SANITIZE)
  add_executable(bloom_filter_bench bloom_filter_bench.cc)
  target_include_directories(bloom_filter_bench SYSTEM PRIVATE ${TAMIS_LIBBLOOM_INCLUDE_DIR})
  target_link_libraries(bloom_filter_bench PRIVATE tamis::tamis benchmark::benchmark ${TAMIS_LIBBLOOM})
endif()
