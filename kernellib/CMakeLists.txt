# The files named half_*.cl become half.bc, which only a program that uses half reads. The rest become kernellib.bc.
file(GLOB sources CONFIGURE_DEPENDS *.cl)
file(GLOB headers CONFIGURE_DEPENDS *.h ${PROJECT_SOURCE_DIR}/include/halyard/kernel.h)

# halyard-hlc inlines what a kernel uses; inlining here would only make the file larger.
set(flags -cc1 -triple ${HALYARD_TRIPLE} -cl-ext=+all -internal-isystem ${HALYARD_CLANG_HEADERS}
          -I${PROJECT_SOURCE_DIR}/include -finclude-default-header -O2 -fno-inline -fno-unroll-loops -fno-builtin
          -ffp-contract=off -relaxed-aliasing -no-enable-noundef-analysis
          -Wall -Wextra -Wno-bitwise-conditional-parentheses -Werror -emit-llvm-bc)

foreach(source ${sources})
  get_filename_component(stem ${source} NAME_WE)
  # A file is OpenCL C 1.2, unless its first line ends as in "Language: CL2.0".
  file(STRINGS ${source} first_line LIMIT_COUNT 1)
  set(language CL1.2)
  if(first_line MATCHES "Language: (CL[0-9.]+)$")
    set(language ${CMAKE_MATCH_1})
  endif()
  add_custom_command(OUTPUT ${stem}.bc COMMAND ${HALYARD_CLANG} ${flags} -cl-std=${language} ${source} -o ${stem}.bc
                     DEPENDS ${source} ${headers} VERBATIM)
  if(stem MATCHES "^half_")
    list(APPEND half_parts ${stem}.bc)
  else()
    list(APPEND kernellib_parts ${stem}.bc)
  endif()
endforeach()

foreach(library kernellib half)
  add_custom_command(OUTPUT ${destination}/${library}.bc
                     COMMAND ${CMAKE_COMMAND} -E make_directory ${destination}
                     COMMAND ${HALYARD_LLVM_LINK} ${${library}_parts} -o ${destination}/${library}.bc
                     DEPENDS ${${library}_parts} VERBATIM)
endforeach()
add_custom_target(kernellib DEPENDS ${destination}/kernellib.bc ${destination}/half.bc)
