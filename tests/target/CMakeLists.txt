find_library(ZYDIS Zydis REQUIRED)

add_library(target_harness STATIC harness.c model.c)
target_include_directories(target_harness PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(target_harness PUBLIC hy_target ${ZYDIS})

halyard_unit_tests(USES target_harness)
