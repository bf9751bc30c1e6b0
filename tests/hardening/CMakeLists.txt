set(pool_threads 3)
set(folder ${PROJECT_BINARY_DIR}/tests/bin)

add_library(hardening_faces SHARED faces.c face_native.c face_opencl.c face_hsa.c)
target_link_libraries(hardening_faces PUBLIC halyard_shared halyard-hsa hy_base PRIVATE halyard-opencl)
set_target_properties(hardening_faces PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})

# add_hardening_program(NAME library...): hardening_NAME, from NAME.c.
function(add_hardening_program name)
  add_executable(hardening_${name} ${name}.c)
  target_include_directories(hardening_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(hardening_${name} PRIVATE ${ARGN} ${CMOCKA})
  set_target_properties(hardening_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
endfunction()

# add_hardening_test(NAME PROGRAM [WITH variable=value...] [ARGUMENTS word...])
function(add_hardening_test name program)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "WITH;ARGUMENTS")
  add_test(NAME hardening_${name} COMMAND hardening_${program} ${ARG_ARGUMENTS})
  set_property(TEST hardening_${name} PROPERTY ENVIRONMENT ${HALYARD_TEST_ENVIRONMENT} HALYARD_THREADS=${pool_threads}
                                                           ${ARG_WITH})
endfunction()

add_hardening_program(threads hardening_faces)
add_hardening_test(threads threads)

add_library(hardening_supply OBJECT supply.c)
target_link_libraries(hardening_supply PUBLIC hy_base)
target_compile_definitions(hardening_supply PUBLIC SANITIZED=$<BOOL:${HALYARD_SANITIZE}>)

add_hardening_program(allocations hardening_faces hardening_supply)
add_hardening_test(allocations allocations)
add_hardening_test(allocations_races allocations WITH HALYARD_CHECK=races HALYARD_TIME_LIMIT_MS=1000000)

add_hardening_program(waiting halyard_shared hardening_supply)
add_hardening_test(waiting waiting ARGUMENTS ${PROJECT_SOURCE_DIR}/tests/runtime/kernels.hsail)

add_hardening_program(rounds hardening_faces hardening_supply)
add_hardening_test(rounds rounds ARGUMENTS $<IF:$<BOOL:${HALYARD_SANITIZE}>,700,100000>)

# Checked mode has locks of its own.
add_hardening_program(forks hardening_faces)
add_hardening_test(forks forks WITH HALYARD_CHECK=1)

add_hardening_program(unloading hy_base)
add_dependencies(hardening_unloading hardening_faces)
target_compile_definitions(hardening_unloading PRIVATE POOL_THREADS=${pool_threads})
add_hardening_test(unloading unloading ARGUMENTS $<TARGET_FILE:hardening_faces>)

add_hardening_program(guest hardening_faces m)
add_hardening_test(guest guest)

add_hardening_program(cache hy_finalize)
add_hardening_test(cache cache)
