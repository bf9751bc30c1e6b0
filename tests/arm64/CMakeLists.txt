# The libraries and their tests, cross-built for AArch64 and run under qemu-user. This build compiles their kernels.

if(CMAKE_CROSSCOMPILING)
  add_executable(dispatch ${PROJECT_SOURCE_DIR}/examples/15_hsa_dispatch.c)
  target_compile_definitions(dispatch PRIVATE HY_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}/examples")
  target_link_libraries(dispatch PRIVATE halyard-hsa)
  set_target_properties(dispatch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  return()
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  return() # all the other tests run its code
endif()

set(cross ${CMAKE_CURRENT_BINARY_DIR}/cross)
set(with_tools ${CMAKE_CURRENT_SOURCE_DIR}/with-tools)

function(add_cross_test name)
  add_test(NAME arm64_${name} COMMAND ${with_tools} ${ARGN})
  set(environment ${HALYARD_TEST_ENVIRONMENT} OCL_ICD_VENDORS=${cross}/etc/OpenCL/vendors HALYARD_DEVICE=cpu)
  set_tests_properties(arm64_${name} PROPERTIES LABELS cross SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}"
                                                FIXTURES_REQUIRED arm64)
endfunction()

# Two machines, as qemu's options: Armv8.0 with pages of 64 KiB, and Armv8.2 with pages of 16 KiB.
set(v80 qemu-aarch64 -cpu cortex-a53 -p 65536)
set(v82 qemu-aarch64 -cpu neoverse-n1 -p 16384)

# add_emulated_test(NAME MACHINE PROGRAM [IN folder] [argument...]): runs a program of the cross build's tests/bin.
function(add_emulated_test name machine program)
  cmake_parse_arguments(PARSE_ARGV 3 ARG "" IN "")
  add_cross_test(${name} ${${machine}} ${cross}/tests/bin/${program} ${ARG_UNPARSED_ARGUMENTS})
  set_tests_properties(arm64_${name} PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/${ARG_IN})
  set(programs ${programs} ${program} PARENT_SCOPE)
endfunction()

file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/cases/*.cl ${PROJECT_SOURCE_DIR}/tests/cuda/kernels/*.cl)
set(yardstick ${HALYARD_SMALL_CASES})
list(FILTER yardstick INCLUDE REGEX /small/kernels/)
list(APPEND kernels ${yardstick})
list(LENGTH kernels kernel_count)
set(brig ${CMAKE_CURRENT_BINARY_DIR}/brig)
set(extensions_v82 " \\+lse \\+fp16 \\+dotprod")
foreach(machine v80 v82)
  add_cross_test(kernels_${machine} ${${machine}} ${cross}/bench/gpu_yardstick -d cpu -r interp -n 0 ${brig} ${kernels})
  set_tests_properties(arm64_kernels_${machine} PROPERTIES PASS_REGULAR_EXPRESSION
    "cpu \\(AArch64${extensions_${machine}}\\), against interp.*\n${kernel_count} right, 0 skipped, 0 wrong, 0 failed")
endforeach()

list(FILTER yardstick INCLUDE REGEX "/(bitonic_local|histogram|philox|scan|spmv_csr|stencil2d)\\.cl$")
add_cross_test(checked env HALYARD_CHECK=races HALYARD_TIME_LIMIT_MS=100000
               ${v82} ${cross}/bench/gpu_yardstick -d cpu -r interp -n 0 ${brig} ${yardstick})

add_emulated_test(random_v80 v80 random_kernels 1 40)
add_emulated_test(random_v82 v82 random_kernels --target arm64-v8.2 41 40)

# Not `rounding`, which is slow and expects fma(0, infinity, NaN) to keep the payload.
foreach(name convert exceptions faults float integer memory packed programs signals work_items)
  add_emulated_test(opcodes_${name} v82 test_opcodes_${name} IN opcodes)
endforeach()

add_emulated_test(pool v80 test_runtime_pool IN runtime)
add_emulated_test(queue v80 test_runtime_queue IN runtime)
add_emulated_test(launches v80 launches IN runtime kernels.hsail)
add_emulated_test(hsa_api v82 hsa_api)
add_emulated_test(hsa_packets v82 hsa_packets)
add_emulated_test(hsa_kernels v80 hsa_kernels)
add_emulated_test(opencl_buffers v80 test_opencl_buffers IN opencl)
add_emulated_test(guest v82 hardening_guest)

add_cross_test(code_objects ${HALYARD_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_code_objects.py $<TARGET_FILE:halyard>
                            ${cross}/tests/bin/dispatch)

add_cross_test(build ${CMAKE_CURRENT_SOURCE_DIR}/build ${PROJECT_BINARY_DIR} ${cross} all dispatch every_target_host ${programs})
add_cross_test(brig ${HALYARD_PYTHON} ${PROJECT_SOURCE_DIR}/bench/gpu/prepare.py $<TARGET_FILE:halyard> ${brig} ${kernels})
set_tests_properties(arm64_build arm64_brig PROPERTIES FIXTURES_SETUP arm64 FIXTURES_REQUIRED "" TIMEOUT 900)
