# libhalyard.so: the C API, and the runtime with its devices and finalizer. Every face links this one copy.
configure_file(exports.map.in exports.map @ONLY)
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)

file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)

add_library(halyard_shared SHARED ${native_sources} $<TARGET_OBJECTS:hy_device> $<TARGET_OBJECTS:hy_runtime>)
target_include_directories(halyard_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(halyard_shared PRIVATE hy_runtime)
target_include_directories(halyard_shared INTERFACE ${PROJECT_SOURCE_DIR}/src)
# Its threads outlive dlclose, so it stays mapped.
target_link_options(halyard_shared PRIVATE LINKER:--version-script=${exports},-z,defs,-z,nodelete,-z,noexecstack)
set_target_properties(halyard_shared PROPERTIES OUTPUT_NAME halyard SOVERSION ${PROJECT_VERSION_MAJOR}
                                                LINK_DEPENDS ${exports} INSTALL_RPATH "")
install(TARGETS halyard_shared LIBRARY DESTINATION lib)

add_subdirectory(opencl)
add_subdirectory(hsa)
