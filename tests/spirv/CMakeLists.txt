halyard_unit_tests(USES hy_finalize m)

add_executable(spirv_modules modules.c)
set_target_properties(spirv_modules PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(spirv_modules PRIVATE hy_finalize)

add_test(NAME spirv_valid COMMAND ${HALYARD_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_valid.py)
set_tests_properties(spirv_valid PROPERTIES ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};${HALYARD_TEST_ENVIRONMENT}")
