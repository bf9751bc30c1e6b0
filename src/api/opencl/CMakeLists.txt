file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(halyard-opencl SHARED ${sources})
target_link_libraries(halyard-opencl PRIVATE halyard_shared hy_hsail hy_base m)
# Queued commands call back into it, so it stays mapped after dlclose.
target_link_options(halyard-opencl PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                           LINKER:-z,defs,-z,nodelete)
set_target_properties(halyard-opencl PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS halyard-opencl LIBRARY DESTINATION lib)

# OCL_ICD_VENDORS=this folder makes the build tree's library the only platform.
file(GENERATE OUTPUT ${HALYARD_VENDORS_FOLDER}/halyard.icd CONTENT "$<TARGET_FILE:halyard-opencl>\n")
