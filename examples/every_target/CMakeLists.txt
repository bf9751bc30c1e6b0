add_executable(every_target_host host.c)
target_link_libraries(every_target_host PRIVATE halyard_shared)
set_target_properties(every_target_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

add_test(NAME example_every_target COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR})
set_tests_properties(example_every_target PROPERTIES LABELS cross SKIP_RETURN_CODE 77 FIXTURES_REQUIRED arm64
                                                     ENVIRONMENT "${HALYARD_TEST_ENVIRONMENT}")
