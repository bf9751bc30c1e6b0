# halyard_add_kernel(TARGET SOURCE [NAME name] [OPTIONS build-option...] [INCLUDE_DIRECTORIES folder...])
#
# Compiles SOURCE to BRIG at build time. TARGET's code includes "NAME.brig.h", which defines the array
# NAME_brig. NAME is by default the source's name without its extension.
function(halyard_add_kernel target source)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" NAME "OPTIONS;INCLUDE_DIRECTORIES")
  if(ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "halyard_add_kernel: unknown arguments: ${ARG_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT TARGET halyard::command)
    message(FATAL_ERROR "halyard_add_kernel needs the halyard command, from the package halyard-compiler")
  endif()

  get_filename_component(source "${source}" ABSOLUTE)
  if(NOT DEFINED ARG_NAME)
    get_filename_component(ARG_NAME "${source}" NAME_WLE)
  endif()
  string(MAKE_C_IDENTIFIER "${ARG_NAME}_brig" array)
  foreach(folder IN LISTS ARG_INCLUDE_DIRECTORIES)
    get_filename_component(folder "${folder}" ABSOLUTE)
    list(APPEND ARG_OPTIONS "-I${folder}")
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels")
  set(brig "${folder}/${ARG_NAME}.brig")
  set(embed "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmbedKernel.cmake")
  get_property(compiler GLOBAL PROPERTY HALYARD_COMPILER_PARTS)
  add_custom_command(OUTPUT "${brig}" "${brig}.h"
                     COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
                     COMMAND halyard::command compile "${source}" -o "${brig}" --depfile "${brig}.d" ${ARG_OPTIONS}
                     COMMAND "${CMAKE_COMMAND}" "-DBRIG=${brig}" "-DARRAY=${array}" -P "${embed}"
                     DEPENDS "${source}" "${embed}" halyard::command ${compiler}
                     DEPFILE "${brig}.d"
                     COMMENT "Compiling kernel ${ARG_NAME}" VERBATIM)
  target_sources(${target} PRIVATE "${brig}.h")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
