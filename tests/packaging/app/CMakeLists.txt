# A user's project. The tests copy it out of the source tree.
cmake_minimum_required(VERSION 3.20)
project(app C)

if(HALYARD_URL)
  include(FetchContent)
  FetchContent_Declare(halyard GIT_REPOSITORY ${HALYARD_URL} GIT_TAG main)
  FetchContent_MakeAvailable(halyard)
else()
  find_package(halyard 0.1 REQUIRED COMPONENTS compiler)
endif()

add_executable(app main.c)
target_link_libraries(app PRIVATE halyard::halyard)
halyard_add_kernel(app scale.cl INCLUDE_DIRECTORIES include OPTIONS -DOFFSET=1)
