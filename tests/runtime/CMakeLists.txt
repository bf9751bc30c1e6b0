halyard_unit_tests(USES hy_device)

add_executable(launches launches.c)
target_include_directories(launches PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(launches PRIVATE halyard_shared hy_base ${CMOCKA} m)
set_target_properties(launches PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
halyard_device_tests(runtime_launches COMMAND $<TARGET_FILE:launches> ${CMAKE_CURRENT_SOURCE_DIR}/kernels.hsail)
