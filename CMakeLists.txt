cmake_minimum_required(VERSION 3.25)
project(halyard VERSION 0.1.0 LANGUAGES C DESCRIPTION "Data-parallel kernels on the HSA model")

option(HALYARD_WERROR "Treat compiler warnings as errors" OFF)
option(HALYARD_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HALYARD_COMMAND "Build the halyard command, which needs libpng and Zydis" ON)
option(HALYARD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Rooms.cmake)
if(HALYARD_SANITIZE)
  include(cmake/Sanitize.cmake)
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)

# Each room may use only those before it.
foreach(room base hsail hlc ir simt target finalize runtime device api cli)
  add_subdirectory(src/${room})
endforeach()
include(cmake/Package.cmake)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(bench)
endif()

if(HALYARD_TESTS AND CMAKE_CROSSCOMPILING)
  # Only their programs: the host's build runs them, in tests/arm64.
  include(cmake/Testing.cmake)
  add_subdirectory(tests EXCLUDE_FROM_ALL)
  add_subdirectory(examples/every_target EXCLUDE_FROM_ALL)
elseif(HALYARD_TESTS AND NOT (TARGET halyard AND TARGET halyard-hlc))
  message(STATUS "The tests are left out: they need the compiler and the command")
elseif(HALYARD_TESTS)
  include(cmake/Testing.cmake)
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
