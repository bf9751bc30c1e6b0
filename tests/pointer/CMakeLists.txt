function(pointer_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()

foreach(mode checked unchecked)
  pointer_program(pointer_${mode} kinds.c other_side.c)
  target_link_libraries(pointer_${mode} PRIVATE halyard::halyard ${CMOCKA})
  target_compile_options(pointer_${mode} PRIVATE -Wno-unused-parameter -Wno-psabi) # cmocka's state; `page`
  add_test(NAME pointer_${mode} COMMAND pointer_${mode})
endforeach()
target_compile_definitions(pointer_checked PRIVATE HY_CHECKED)

pointer_program(pointer_bugs bugs.c other_side.c)
target_link_libraries(pointer_bugs PRIVATE halyard::halyard)
target_compile_definitions(pointer_bugs PRIVATE HY_CHECKED)
add_test(NAME pointer_reports COMMAND ${HALYARD_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_reports.py
                                      $<TARGET_FILE:pointer_bugs>)

add_test(NAME pointer_compiling COMMAND ${HALYARD_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_compiling.py)

# ThreadSanitizer has to see the counts, so their code is built in. It cannot be mixed with AddressSanitizer.
set(native ${PROJECT_SOURCE_DIR}/src/api/native)
pointer_program(pointer_threads threads.c ${native}/pointer.c ${native}/pointer_ledger.c)
target_include_directories(pointer_threads PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
if(NOT HALYARD_SANITIZE)
  target_compile_options(pointer_threads PRIVATE -fsanitize=thread -g)
  target_link_options(pointer_threads PRIVATE -fsanitize=thread)
endif()
add_test(NAME pointer_threads COMMAND pointer_threads)
