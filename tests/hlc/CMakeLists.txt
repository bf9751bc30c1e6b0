halyard_unit_tests(USES hy_runtime hy_hsail hy_base)

if(NOT TARGET halyard-hlc)
  return()
endif()

# A device may or may not fuse `mad`, so the builtins must be accurate either way.
file(GLOB builtins CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernellib/*)
foreach(mad fused unfused)
  add_custom_command(OUTPUT host_math_${mad}.o DEPENDS host_math.cl ${builtins} VERBATIM
                     COMMAND ${HALYARD_CLANG} -cl-std=CL1.2 -cl-no-stdinc -include opencl-c.h -O2 -fPIC -ffp-contract=off -w
                             -DIS_FUSED=$<STREQUAL:${mad},fused> -I${PROJECT_SOURCE_DIR}/kernellib
                             -c ${CMAKE_CURRENT_SOURCE_DIR}/host_math.cl -o host_math_${mad}.o)
  add_executable(accuracy_${mad} accuracy.c host_math_${mad}.o)
  set_target_properties(accuracy_${mad} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(accuracy_${mad} PRIVATE hy_base m)
  add_test(NAME hlc_accuracy_${mad} COMMAND accuracy_${mad})
endforeach()

set(python ${CMAKE_COMMAND} -E env HLC=$<TARGET_FILE:halyard-hlc> CLANG=${HALYARD_CLANG} ${HALYARD_PYTHON} -B)
add_test(NAME hlc_program COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_program.py)
add_test(NAME hlc_builtins COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_builtins.py)
add_test(NAME hlc_images COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_images.py)
if(TARGET halyard)
  add_test(NAME hlc_headers COMMAND ${CMAKE_COMMAND} -E env BUILD=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND}
                                    ${HALYARD_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_headers.py)
  halyard_device_tests(hlc_running COMMAND ${CMAKE_COMMAND} -E env HALYARD=$<TARGET_FILE:halyard> ${HALYARD_PYTHON} -B
                                           ${CMAKE_CURRENT_SOURCE_DIR}/test_running.py)
endif()
