include(small_cases.cmake)
set(HALYARD_SMALL_CASES ${small_cases} PARENT_SCOPE)

# The tests share the cases, their inputs and the comparison of results.
add_library(yardstick_case STATIC EXCLUDE_FROM_ALL case.c support.c)
target_include_directories(yardstick_case PUBLIC .)
target_link_libraries(yardstick_case PUBLIC m)

add_executable(yardstick child.c main.c probes.c worker.c)
target_link_libraries(yardstick PRIVATE yardstick_case OpenCL)
set_target_properties(yardstick PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                           EXCLUDE_FROM_ALL ${CMAKE_CROSSCOMPILING}) # it needs an OpenCL loader

add_executable(twins twins.c)
target_link_libraries(twins PRIVATE yardstick_case halyard_shared)
set_target_properties(twins PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(finalizer finalizer.c)
target_link_libraries(finalizer PRIVATE yardstick_case halyard_shared hy_finalize)
set_target_properties(finalizer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# It holds the runtime, so it is one file to carry to a machine with a GPU.
add_executable(gpu_yardstick gpu/main.c gpu/piglit.c gpu/run.c gpu/vendor.c)
target_link_libraries(gpu_yardstick PRIVATE yardstick_case hy_device)
set_target_properties(gpu_yardstick PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(neon_job neon/job.c)
target_link_libraries(neon_job PRIVATE yardstick_case hy_finalize)
set_target_properties(neon_job PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Built for the host only to be linted; neon/estimate.py builds the one that runs.
add_library(neon_guest OBJECT neon/guest.c)
