if(NOT TARGET halyard-hlc)
  return()
endif()

set(python ${CMAKE_COMMAND} -E env HALYARD=$<TARGET_FILE:halyard> ${HALYARD_PYTHON} -B)
halyard_device_tests(warp_primitives COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_primitives.py)
add_test(NAME warp_code COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_code.py)
set_tests_properties(warp_code PROPERTIES ENVIRONMENT "${HALYARD_TEST_ENVIRONMENT}")
