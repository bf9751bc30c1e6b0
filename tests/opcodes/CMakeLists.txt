add_library(opcode_check STATIC check.c)
target_link_libraries(opcode_check PUBLIC kernel_runner ${CMOCKA})
# Most rows of the tables leave out their last field.
target_compile_options(opcode_check PUBLIC -Wno-missing-field-initializers)

halyard_unit_tests(USES opcode_check)
