set(HALYARD_LAYOUT_CASES ${PROJECT_SOURCE_DIR}/../shared/layouts CACHE PATH
    "A folder with cases.tsv and refused.tsv, the results of another implementation of the layout algebra")

# The command's operations, without a process for each.
add_library(layout_operations STATIC ${PROJECT_SOURCE_DIR}/src/cli/layout_compute.c)
target_link_libraries(layout_operations PUBLIC halyard_shared hy_base)

halyard_unit_tests(USES layout_operations)
set_tests_properties(layout_reference PROPERTIES ENVIRONMENT HALYARD_LAYOUT_CASES=${HALYARD_LAYOUT_CASES}
                                                 SKIP_RETURN_CODE 77)

add_executable(layout_samples samples.c)
target_link_libraries(layout_samples PRIVATE halyard_shared)
set_target_properties(layout_samples PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

foreach(name command kernels)
  add_test(NAME layout_${name} COMMAND ${HALYARD_PYTHON} -B -m unittest test_${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(layout_${name} PROPERTIES ENVIRONMENT
    "HALYARD=$<TARGET_FILE:halyard>;LAYOUT_SAMPLES=$<TARGET_FILE:layout_samples>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")
endforeach()
