find_library(ZYDIS Zydis REQUIRED)

add_library(target_harness STATIC harness.c model.c)
target_include_directories(target_harness PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(target_harness PUBLIC hy_device hy_finalize ${ZYDIS})

halyard_unit_tests(USES target_harness)

# Built for the host only to be linted; under-qemu builds the one that runs.
add_library(target_executor OBJECT executor.c)
target_link_libraries(target_executor PRIVATE hy_base)

foreach(name memory operations random_flow)
  add_test(NAME target_${name}_arm64 COMMAND ${PROJECT_SOURCE_DIR}/tests/arm64/with-tools
           ${CMAKE_CURRENT_SOURCE_DIR}/under-qemu $<TARGET_FILE:test_target_${name}>)
  set_tests_properties(target_${name}_arm64 PROPERTIES LABELS cross SKIP_RETURN_CODE 77)
endforeach()
