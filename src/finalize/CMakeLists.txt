halyard_room(finalize USES hy_target hy_simt hy_ir hy_hsail)
target_include_directories(hy_finalize PRIVATE ${PROJECT_SOURCE_DIR}/include)

# Saved native code is tied to the very sources that made it and that run it.
set(code_makers hsail ir simt target finalize device/cpu)
list(TRANSFORM code_makers REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.[ch]")
file(GLOB_RECURSE code_makers CONFIGURE_DEPENDS ${code_makers})
set(script ${PROJECT_SOURCE_DIR}/cmake/BuildId.cmake)
add_custom_command(OUTPUT build_id.c
                   COMMAND ${CMAKE_COMMAND} "-DSOURCES=${code_makers}" -DOUTPUT=build_id.c -P ${script}
                   DEPENDS ${code_makers} ${script} COMMENT "Hashing the finalizer's sources" VERBATIM)
target_sources(hy_finalize PRIVATE build_id.c)
