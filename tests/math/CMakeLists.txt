if(NOT TARGET halyard-hlc)
  return()
endif()
find_library(MPFR mpfr REQUIRED)

add_executable(math_accuracy accuracy.c functions.c sweep.c)
set_target_properties(math_accuracy PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(math_accuracy PRIVATE opencl_fixture hy_base ${MPFR} m)
halyard_device_tests(math_accuracy DEVICES ${HALYARD_CPU_DEVICES} COMMAND $<TARGET_FILE:math_accuracy>)
