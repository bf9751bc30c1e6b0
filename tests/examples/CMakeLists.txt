halyard_device_tests(examples COMMAND ${HALYARD_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_examples.py $<TARGET_FILE:halyard>)
