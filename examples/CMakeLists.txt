# Each NN_name.c is built as build/examples/NN_name. Its tests run it on every device, and expect NN_name.out.

set(expect_output ${PROJECT_SOURCE_DIR}/tests/expect-output)

function(add_example name)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE halyard_shared m)
  target_compile_definitions(${name} PRIVATE HY_SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS [0-9][0-9]_*.c)
list(FILTER sources EXCLUDE REGEX "_mpi_[^/]*$")
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_example(${name})
  halyard_device_tests(example_${name} COMMAND ${expect_output} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.out
                                               $<TARGET_FILE:${name}>)
endforeach()
