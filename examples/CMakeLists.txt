add_executable(quick_start quick_start.cc)
target_link_libraries(quick_start PRIVATE tamis::tamis)

add_executable(tamis_demo demo/main.cc demo/words.cc demo/workspace.cc)
target_link_libraries(tamis_demo PRIVATE tamis_tools_common)
