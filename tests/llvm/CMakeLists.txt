add_library(emulator STATIC emulator.c)
target_compile_definitions(emulator PRIVATE EMULATE="${CMAKE_CURRENT_SOURCE_DIR}/emulate")
target_link_libraries(emulator PUBLIC hy_base yardstick_case)

add_executable(yardstick_emulated yardstick.c ${PROJECT_SOURCE_DIR}/bench/gpu/run.c)
target_link_libraries(yardstick_emulated PRIVATE emulator hy_device)

# random.c takes the place of the runner for GPUs.
add_executable(random_emulated random.c)
target_link_libraries(random_emulated PRIVATE random_trials emulator)
set_target_properties(yardstick_emulated random_emulated PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

set(yardstick ${HALYARD_SMALL_CASES})
list(FILTER yardstick INCLUDE REGEX /kernels/[^/]*$)

# Each of Hexagon's goes wrong without one of the precautions in its row of src/finalize/llvm.c, or in hvx.c.
set(seeds_for_hexagon 10 27 52 60 119)
set(seeds_for_riscv64 1 2 3 4)

foreach(target hexagon riscv64)
  add_test(NAME yardstick_${target} COMMAND yardstick_emulated ${target} ${yardstick})
  set(tests yardstick_${target} object_${target})
  foreach(seed ${seeds_for_${target}})
    add_test(NAME random_${target}_${seed} COMMAND random_emulated ${seed})
    list(APPEND tests random_${target}_${seed})
  endforeach()
  add_test(NAME object_${target} COMMAND ${HALYARD_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_object.py)
  set(environment HALYARD=$<TARGET_FILE:halyard> EMULATE_TARGET=${target} EMULATE_CACHE=${CMAKE_CURRENT_BINARY_DIR}
                  PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
  set_tests_properties(${tests} PROPERTIES
    LABELS cross SKIP_RETURN_CODE 77 ENVIRONMENT "${HALYARD_TEST_ENVIRONMENT};${environment}")
endforeach()

# `emulate` compiles these. The target, which is never built, gives clang-tidy their flags.
add_library(emulated_guest OBJECT EXCLUDE_FROM_ALL guest/helpers.c guest/main.c)
target_include_directories(emulated_guest PRIVATE ${PROJECT_SOURCE_DIR}/include)
