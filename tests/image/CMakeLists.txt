foreach(name image_kernels image_commands)
  add_executable(${name} ${name}.c reference.c)
  target_include_directories(${name} PRIVATE ../opencl)
  target_link_libraries(${name} PRIVATE opencl_fixture m)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()

halyard_device_tests(image_kernels COMMAND $<TARGET_FILE:image_kernels> ${CMAKE_CURRENT_SOURCE_DIR})
halyard_device_tests(image_commands DEVICES interp COMMAND $<TARGET_FILE:image_commands>)
