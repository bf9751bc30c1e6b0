if(NOT TARGET halyard-hlc)
  return()
endif()

set(python ${CMAKE_COMMAND} -E env HALYARD=$<TARGET_FILE:halyard> PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/warp
           ${HALYARD_PYTHON} -B)
halyard_device_tests(group_functions COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_functions.py)
