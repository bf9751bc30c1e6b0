if(NOT TARGET halyard-hlc)
  return()
endif()

set(python ${CMAKE_COMMAND} -E env HALYARD=$<TARGET_FILE:halyard> PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/warp
           ${HALYARD_PYTHON} -B)
halyard_device_tests(group_functions COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_functions.py)

add_executable(sub_group_sizes sizes.c)
target_link_libraries(sub_group_sizes PRIVATE opencl_fixture)
halyard_device_tests(group_sizes COMMAND $<TARGET_FILE:sub_group_sizes>)
