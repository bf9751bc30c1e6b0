add_library(kernel_runner STATIC foresight.c gpu_runner.c runner.c)
target_include_directories(kernel_runner PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(kernel_runner PUBLIC hy_device hy_finalize)

add_library(random_trials OBJECT algebra.c barriers.c control.c emit.c generate.c index.c input.c loops.c main.c
            memory.c slots.c tally.c trial.c values.c)
target_link_libraries(random_trials PUBLIC kernel_runner)

add_executable(random_kernels)
set_target_properties(random_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(random_kernels PRIVATE random_trials)

add_test(NAME random_kernels COMMAND random_kernels 1 800)
set_tests_properties(random_kernels PROPERTIES SKIP_RETURN_CODE 77)

# Each device gets seeds of its own: a few in every run of the tests, and more under the label gpu.
set(seed 1)
foreach(device ${HALYARD_VULKAN_DEVICES})
  halyard_device_tests(random_sample DEVICES ${device} QUICK ${device} COMMAND $<TARGET_FILE:random_kernels> ${seed} 8)
  math(EXPR seed "${seed} + 8")
  halyard_device_tests(random_kernels DEVICES ${device} COMMAND $<TARGET_FILE:random_kernels> ${seed} 80)
  math(EXPR seed "${seed} + 80")
endforeach()
