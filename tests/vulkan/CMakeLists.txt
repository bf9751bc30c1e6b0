halyard_unit_tests(USES hy_device)

add_library(vulkan_rig STATIC rig.c)
target_include_directories(vulkan_rig PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(vulkan_rig PRIVATE KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.hsail")
target_compile_options(vulkan_rig PUBLIC -Wno-unused-parameter) # cmocka's state
target_link_libraries(vulkan_rig PUBLIC hy_device ${CMOCKA})

add_executable(vulkan_device device.c)
target_link_libraries(vulkan_device PRIVATE vulkan_rig)
halyard_device_tests(vulkan_device DEVICES ${HALYARD_VULKAN_DEVICES} QUICK ${HALYARD_VULKAN_DEVICES}
                     COMMAND $<TARGET_FILE:vulkan_device>)

halyard_device_tests(image_kernels DEVICES vulkan_staged
                     COMMAND $<TARGET_FILE:image_kernels> ${PROJECT_SOURCE_DIR}/tests/image)

find_library(VULKAN_LOADER vulkan REQUIRED)
add_library(vulkan_stand_in SHARED stand_in.c)
target_include_directories(vulkan_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(vulkan_stand_in PRIVATE REAL_LOADER="${VULKAN_LOADER}")
target_compile_options(vulkan_stand_in PRIVATE -Wno-unused-parameter)
set_target_properties(vulkan_stand_in PROPERTIES OUTPUT_NAME vulkan SOVERSION 1
                                                 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(vulkan_failures failures.c)
target_link_libraries(vulkan_failures PRIVATE vulkan_rig vulkan_stand_in)
halyard_device_tests(vulkan_failures DEVICES vulkan vulkan_staged COMMAND $<TARGET_FILE:vulkan_failures>)

add_executable(compile_only compile_only.c)
target_link_libraries(compile_only PRIVATE hy_device yardstick_case)
file(GLOB yardstick CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/kernels/*.cl)
halyard_device_tests(amd_code DEVICES vulkan COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/amd_code.sh $<TARGET_FILE:halyard>
                                                     $<TARGET_FILE:compile_only> ${yardstick})

set_target_properties(vulkan_device vulkan_failures compile_only
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
