# Programs that others wrote, run unchanged. Those with the label "programs" are left to `make test-programs`.

add_library(launch_log MODULE launch_log.c)
set_target_properties(launch_log PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# program_test(NAME PACKAGE WORD...): runs Python with those words, if the Debian package is installed.
function(program_test name package)
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-package ${package}
                   env ${HALYARD_FOREIGN_ENVIRONMENT} ${HALYARD_PYTHON} ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${HALYARD_TEST_ENVIRONMENT}")
endfunction()

set(piglit ${PROJECT_SOURCE_DIR}/scripts/piglit-cl $<TARGET_FILE:halyard-opencl>
           --exceptions ${PROJECT_SOURCE_DIR}/docs/conformance.md)

program_test(piglit_sample piglit ${piglit} --every 23)
program_test(piglit_all piglit ${piglit} --jobs 2)
program_test(program_clinfo clinfo tool_checks.py Clinfo)
program_test(program_clpeak clpeak tool_checks.py Clpeak)
program_test(program_clblast clblast-tests tool_checks.py Clblast)
program_test(program_pyopencl python3-pyopencl pyopencl_checks.py)
program_test(program_opencv python3-opencv opencv_checks.py)

set_property(TEST program_opencv APPEND PROPERTY ENVIRONMENT OPENCL_LAYERS=$<TARGET_FILE:launch_log>)
set_tests_properties(piglit_all PROPERTIES TIMEOUT 900)
set_tests_properties(piglit_all program_clpeak program_clblast program_pyopencl program_opencv
                     PROPERTIES LABELS programs)
