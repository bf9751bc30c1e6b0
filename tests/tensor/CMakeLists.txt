halyard_unit_tests(USES halyard_shared)

add_executable(tensor_launches launches.c)
target_include_directories(tensor_launches PRIVATE ..)
target_link_libraries(tensor_launches PRIVATE halyard_shared ${CMOCKA})
set_target_properties(tensor_launches PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

add_test(NAME tensor_scenes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scenes_on_host.sh)
# Never built: it gives clang-tidy the flags of that file.
add_library(tensor_scenes OBJECT EXCLUDE_FROM_ALL scenes_on_host.c)
target_link_libraries(tensor_scenes PRIVATE halyard_shared)

add_library(tensor_numpy_bridge MODULE numpy_bridge.c)
target_link_libraries(tensor_numpy_bridge PRIVATE halyard_shared)
set_target_properties(tensor_numpy_bridge PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME tensor_numpy COMMAND env ${HALYARD_FOREIGN_ENVIRONMENT} ${HALYARD_PYTHON} -B
                                   ${CMAKE_CURRENT_SOURCE_DIR}/test_numpy.py $<TARGET_FILE:tensor_numpy_bridge>)

if(TARGET halyard-hlc)
  halyard_device_tests(tensor_launches COMMAND $<TARGET_FILE:tensor_launches> ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl)
  add_test(NAME tensor_compiler COMMAND ${HALYARD_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_compiler.py
                                        $<TARGET_FILE:halyard>)
  set_tests_properties(tensor_compiler PROPERTIES ENVIRONMENT "${HALYARD_TEST_ENVIRONMENT}")
endif()
