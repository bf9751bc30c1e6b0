add_library(fake_gpu STATIC fake_gpu.c)
target_link_libraries(fake_gpu PUBLIC hy_device)
halyard_unit_tests(USES fake_gpu)

# Each face, on lavapipe and the interpreter together.
function(add_face_test face)
  add_executable(devices_${face} ${face}.c)
  target_include_directories(devices_${face} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(devices_${face} PRIVATE HY_SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(devices_${face} PRIVATE ${ARGN} ${CMOCKA})
  set_target_properties(devices_${face} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  halyard_device_tests(devices_${face} DEVICES ${HALYARD_VULKAN_DEVICES} QUICK vulkan_staged vulkan_minimal
                       COMMAND HALYARD_DEVICE=vulkan,interp $<TARGET_FILE:devices_${face}>)
endfunction()
add_face_test(opencl opencl_fixture hy_base)
add_face_test(native halyard_shared)
add_face_test(hsa halyard-hsa hy_finalize)

halyard_device_tests(devices_example DEVICES ${HALYARD_VULKAN_DEVICES} QUICK vulkan_staged
                     COMMAND HALYARD_DEVICE=vulkan,interp ${PROJECT_SOURCE_DIR}/tests/expect-output
                             ${PROJECT_SOURCE_DIR}/examples/18_all_devices.out $<TARGET_FILE:18_all_devices>)

# The faces' own tests, where they need nothing that only the host has.
foreach(name buffers events launches programs)
  halyard_device_tests(devices_opencl_${name} DEVICES vulkan_staged COMMAND $<TARGET_FILE:test_opencl_${name}>)
endforeach()
halyard_device_tests(devices_native_api DEVICES vulkan vulkan_staged COMMAND $<TARGET_FILE:native_api>)
