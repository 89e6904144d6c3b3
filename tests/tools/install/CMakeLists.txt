# A project of its own, which check.sh builds against an installed Tamis.
cmake_minimum_required(VERSION 3.22)
project(tamis_user LANGUAGES CXX)

find_package(tamis 0.1 REQUIRED)
add_executable(quick_start quick_start.cc)
target_link_libraries(quick_start PRIVATE tamis::tamis)
