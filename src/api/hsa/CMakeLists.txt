# In a folder of its own, so that it never shadows AMD's library of the same name.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(halyard-hsa SHARED ${sources})
target_link_libraries(halyard-hsa PRIVATE halyard_shared hy_hsail hy_base)
# Queues call back into it, so it stays mapped after dlclose.
target_link_options(halyard-hsa PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                        LINKER:-z,defs,-z,nodelete,-z,noexecstack,-Bsymbolic-functions)
set_target_properties(halyard-hsa PROPERTIES OUTPUT_NAME hsa-runtime64 SOVERSION 1 INSTALL_RPATH $ORIGIN/..
                                             LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/halyard
                                             LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS halyard-hsa LIBRARY DESTINATION lib/halyard)
