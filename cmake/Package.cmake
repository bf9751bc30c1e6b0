# What other projects see: the same names from this tree as from an installed one, and the Debian packages.
# Libraries and programs are installed where they are defined, as the component `runtime` or `compiler`.

# Not an alias of the library itself, which would put our private headers on the user's path.
add_library(halyard_api INTERFACE)
target_include_directories(halyard_api INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(halyard_api INTERFACE $<LINK_ONLY:halyard_shared>)
add_library(halyard::halyard ALIAS halyard_api)
if(TARGET halyard)
  add_executable(halyard::command ALIAS halyard)
endif()
if(TARGET halyard-hlc)
  set_property(GLOBAL PROPERTY HALYARD_COMPILER_PARTS halyard-hlc ${PROJECT_BINARY_DIR}/lib/halyard/kernellib.bc
                                                      ${PROJECT_BINARY_DIR}/lib/halyard/half.bc)
endif()
include(cmake/AddKernel.cmake)

include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/package)
configure_file(cmake/halyard-config.cmake.in ${generated}/halyard-config.cmake @ONLY)
configure_file(cmake/halyard.pc.in ${generated}/halyard.pc @ONLY)
write_basic_package_version_file(${generated}/halyard-config-version.cmake COMPATIBILITY SameMajorVersion)

install(DIRECTORY include/halyard DESTINATION include)
install(FILES ${generated}/halyard-config.cmake ${generated}/halyard-config-version.cmake cmake/AddKernel.cmake
              cmake/EmbedKernel.cmake DESTINATION lib/cmake/halyard)
install(FILES ${generated}/halyard.pc DESTINATION lib/pkgconfig)
install(SCRIPT cmake/InstallIcd.cmake)
install(FILES LICENSE DESTINATION share/doc/halyard-runtime RENAME copyright)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "Halyard maintainers")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
# The ICD's file lies outside /usr.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_COMPONENTS_ALL runtime)
file(WRITE ${generated}/conffiles "/etc/OpenCL/vendors/halyard.icd\n")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA ${generated}/conffiles)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The library, its headers, the OpenCL platform and the HSA runtime API. Runs BRIG and HSAIL.")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_PROVIDES opencl-icd)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS "halyard-compiler, libdlpack-dev, libhsa-runtime-dev, ocl-icd-libopencl1")

if(TARGET halyard-hlc)
  list(APPEND CPACK_COMPONENTS_ALL compiler)
  install(FILES LICENSE DESTINATION share/doc/halyard-compiler RENAME copyright COMPONENT compiler)
  set(CPACK_DEBIAN_COMPILER_DESCRIPTION "The OpenCL C compiler and the halyard command.")
  set(CPACK_DEBIAN_COMPILER_PACKAGE_DEPENDS "halyard-runtime (= ${PROJECT_VERSION}), clang-19, libclc-19")
endif()
include(CPack)
