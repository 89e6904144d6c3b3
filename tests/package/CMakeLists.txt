# A project of its own, which check.sh copies out of the checkout. It fetches Tamis if TAMIS_URL is
# given, and otherwise finds an installed copy.
cmake_minimum_required(VERSION 3.22)
project(tamis_user LANGUAGES CXX)

function(expect what found wanted)
  if(NOT found STREQUAL wanted)
    message(FATAL_ERROR "${what}: expected '${wanted}', found '${found}'")
  endif()
endfunction()

if(TAMIS_URL)
  include(FetchContent)
  FetchContent_Declare(tamis GIT_REPOSITORY ${TAMIS_URL} GIT_TAG main)
  FetchContent_MakeAvailable(tamis)

  get_directory_property(targets DIRECTORY ${tamis_SOURCE_DIR} BUILDSYSTEM_TARGETS)
  expect("targets" "${targets}" tamis)
  get_directory_property(folders DIRECTORY ${tamis_SOURCE_DIR} SUBDIRECTORIES)
  expect("subdirectories" "${folders}" "")
  get_property(found GLOBAL PROPERTY PACKAGES_FOUND)
  get_property(missed GLOBAL PROPERTY PACKAGES_NOT_FOUND)
  set(sought ${found} ${missed})
  list(REMOVE_ITEM sought Git PkgConfig Threads)
  expect("other packages sought" "${sought}" "")
else()
  find_package(tamis 1000 QUIET)
  expect("a later version found" "${tamis_FOUND}" 0)
  # Of another minor version than any release, so that only the rule "or later" accepts it.
  find_package(tamis 0.0.1 REQUIRED)
  cmake_path(IS_PREFIX CMAKE_PREFIX_PATH "${tamis_DIR}" inside)
  expect("${tamis_DIR} is the copy under test" "${inside}" ON)
endif()

add_executable(user user.cc)
target_link_libraries(user PRIVATE tamis::tamis)
