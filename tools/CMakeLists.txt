find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)

# What the command shares with the demo.
add_library(tamis_tools_common STATIC
  common/explanation.cc
  common/output.cc
  common/program.cc
  common/row_reader.cc)
target_include_directories(tamis_tools_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tamis_tools_common PUBLIC tamis::tamis fmt::fmt)

add_executable(tamis_cli
  commands/compact.cc
  commands/delete.cc
  commands/explain.cc
  commands/get.cc
  commands/load.cc
  commands/put.cc
  commands/scan.cc
  commands/stats.cc
  main.cc
  target.cc)
target_link_libraries(tamis_cli PRIVATE tamis_tools_common CLI11::CLI11)
target_compile_definitions(tamis_cli PRIVATE TAMIS_VERSION="${PROJECT_VERSION}")
set_target_properties(tamis_cli PROPERTIES OUTPUT_NAME tamis)
