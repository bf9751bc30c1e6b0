# Nothing here executes AMD's instructions.
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  get_filename_component(module ${script} NAME_WE)
  string(REPLACE "test_" "amdgcn_" name ${module})
  add_test(NAME ${name} COMMAND ${HALYARD_PYTHON} -B -m unittest ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS cross SKIP_RETURN_CODE 77
    ENVIRONMENT "HALYARD=$<TARGET_FILE:halyard>;RANDOM_KERNELS=$<TARGET_FILE:random_kernels>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")
endforeach()
