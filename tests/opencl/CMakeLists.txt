add_library(opencl_fixture STATIC fixture.c)
target_include_directories(opencl_fixture PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(opencl_fixture PUBLIC -Wno-unused-parameter) # cmocka's state, and callbacks
target_link_libraries(opencl_fixture PUBLIC OpenCL ${CMOCKA})

halyard_unit_tests(USES opencl_fixture)
get_directory_property(api_tests TESTS)
set_tests_properties(${api_tests} PROPERTIES ENVIRONMENT "${HALYARD_TEST_ENVIRONMENT};HALYARD_DEVICE=host")

add_executable(groups groups.c)
target_link_libraries(groups PRIVATE opencl_fixture)
halyard_device_tests(opencl_groups VULKAN COMMAND $<TARGET_FILE:groups>)

add_executable(sub_group_sizes sub_group_sizes.c)
target_link_libraries(sub_group_sizes PRIVATE opencl_fixture)
halyard_device_tests(opencl_sub_group_sizes VULKAN COMMAND $<TARGET_FILE:sub_group_sizes>)

set(small_cases ${HALYARD_SMALL_CASES})
add_executable(yardstick_results yardstick_results.c)
target_link_libraries(yardstick_results PRIVATE opencl_fixture yardstick_case)
halyard_device_tests(opencl_yardstick DEVICES ${HALYARD_CPU_DEVICES} VULKAN COMMAND $<TARGET_FILE:yardstick_results> ${small_cases})
halyard_device_tests(opencl_yardstick_checked DEVICES ${HALYARD_CPU_DEVICES} COMMAND HALYARD_CHECK=1 $<TARGET_FILE:yardstick_results> ${small_cases})
list(FILTER small_cases EXCLUDE REGEX /bfs) # it has a race, by design
halyard_device_tests(opencl_yardstick_races DEVICES ${HALYARD_CPU_DEVICES} COMMAND HALYARD_CHECK=races $<TARGET_FILE:yardstick_results> ${small_cases})
list(FILTER small_cases INCLUDE REGEX "/(histogram|philox|scan|stencil2d)\\.cl$")
halyard_device_tests(opencl_yardstick_sample DEVICES vulkan_staged QUICK vulkan_staged
                     COMMAND $<TARGET_FILE:yardstick_results> ${small_cases})

add_test(NAME opencl_libraries COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/libraries.sh $<TARGET_FILE:halyard_shared>
                                       $<TARGET_FILE:halyard-opencl>)
set_tests_properties(opencl_libraries PROPERTIES SKIP_RETURN_CODE 77)

add_executable(without_compiler without_compiler.c)
target_link_libraries(without_compiler PRIVATE opencl_fixture hy_base)
add_test(NAME opencl_moved_install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/moved_install.sh ${CMAKE_COMMAND}
                                           ${PROJECT_BINARY_DIR} $<TARGET_FILE:without_compiler>)

set_target_properties(groups yardstick_results without_compiler
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
