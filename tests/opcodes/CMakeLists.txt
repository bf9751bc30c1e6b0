add_library(opcode_check STATIC check.c)
target_link_libraries(opcode_check PUBLIC kernel_runner ${CMOCKA})
# Most rows of the tables leave out their last field.
target_compile_options(opcode_check PUBLIC -Wno-missing-field-initializers)

find_library(MPFR mpfr REQUIRED)
find_path(GMP_HEADER gmp.h REQUIRED)
include_directories(SYSTEM ${GMP_HEADER})
halyard_unit_tests(USES opcode_check ${MPFR} m)

# Those tests note the opcodes that they run, and one more sees that none is left out.
set(log ${CMAKE_CURRENT_BINARY_DIR}/opcodes.log)
get_directory_property(tests TESTS)
add_test(NAME opcodes_log COMMAND ${CMAKE_COMMAND} -E rm -f ${log})
add_executable(opcode_coverage coverage.c)
target_link_libraries(opcode_coverage PRIVATE hy_hsail)
add_test(NAME opcodes_coverage COMMAND opcode_coverage ${log})
set_tests_properties(opcodes_log PROPERTIES FIXTURES_SETUP empty_opcode_log)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT OPCODE_LOG=${log} FIXTURES_REQUIRED empty_opcode_log
                                         FIXTURES_SETUP opcode_log)
set_tests_properties(opcodes_coverage PROPERTIES FIXTURES_REQUIRED opcode_log)

# Where the memory is makes no difference to these, so there is no run with staged copies.
# Lavapipe takes a minute to compile each of the largest, which therefore run in one way only.
set(quick_float vulkan)
set(quick_memory vulkan_minimal)
foreach(name convert exceptions faults float integer memory packed programs rounding work_items)
  set(devices vulkan vulkan_minimal)
  if(name MATCHES "packed|programs")
    set(devices vulkan_minimal)
  endif()
  halyard_device_tests(opcodes_${name} DEVICES ${devices} QUICK ${quick_${name}}
    COMMAND ${CMAKE_COMMAND} -E chdir ${CMAKE_CURRENT_SOURCE_DIR} $<TARGET_FILE:test_opcodes_${name}>)
endforeach()
