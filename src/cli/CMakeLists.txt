if(NOT HALYARD_COMMAND)
  return()
endif()

find_package(PNG REQUIRED)
find_library(ZYDIS Zydis REQUIRED)

# Kernels run in libhalyard.so; `compile` and `finalize` use the rooms below it directly.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(halyard ${sources})
target_link_libraries(halyard PRIVATE halyard_shared hy_finalize PNG::PNG ${ZYDIS})
# Otherwise CMake pads the path with empty entries, which mean the current folder.
set_target_properties(halyard PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS halyard RUNTIME DESTINATION bin COMPONENT compiler)
