foreach(name host kernels)
  add_executable(hsa_image_${name} ${name}.c)
  target_compile_options(hsa_image_${name} PRIVATE -Wno-unused-parameter) # cmocka's state
  target_link_libraries(hsa_image_${name} PRIVATE halyard-hsa hy_hsail ${CMOCKA})
  set_target_properties(hsa_image_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()

halyard_device_tests(hsa_image_host DEVICES interp COMMAND $<TARGET_FILE:hsa_image_host>)
halyard_device_tests(hsa_image_kernels COMMAND $<TARGET_FILE:hsa_image_kernels>)
