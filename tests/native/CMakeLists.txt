function(add_native_test name source)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${name} PRIVATE HY_SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE ${ARGN} ${CMOCKA})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()

set(add_brig ${CMAKE_CURRENT_BINARY_DIR}/add.brig)
add_custom_command(OUTPUT ${add_brig} DEPENDS halyard add.hsail
                   COMMAND halyard compile ${CMAKE_CURRENT_SOURCE_DIR}/add.hsail -o ${add_brig})
add_native_test(native_api "api.c;${add_brig}" halyard_shared hy_base)
target_compile_definitions(native_api PRIVATE HY_CHECKED ADD_BRIG="${add_brig}")
target_compile_options(native_api PRIVATE -funsigned-char) # as on AArch64
halyard_device_tests(native_api COMMAND $<TARGET_FILE:native_api>)

add_native_test(native_threads threads.c halyard_shared)
add_test(NAME native_threads COMMAND env HALYARD_DEVICE=host HALYARD_THREADS=3 $<TARGET_FILE:native_threads>)

# Never built: it tells the linter how to read the file.
add_library(native_languages OBJECT EXCLUDE_FROM_ALL languages.c)
target_link_libraries(native_languages PRIVATE halyard_shared)

function(add_language_test name)
  add_test(NAME native_${name} COMMAND env ${HALYARD_FOREIGN_ENVIRONMENT} ${CMAKE_CURRENT_SOURCE_DIR}/languages.sh
                                       $<TARGET_FILE:halyard_shared> ${ARGN})
  set_tests_properties(native_${name} PROPERTIES SKIP_RETURN_CODE 77
                                                 ENVIRONMENT "${HALYARD_TEST_ENVIRONMENT};HALYARD_DEVICE=host")
endfunction()
add_language_test(c11_gcc gcc -std=c11)
add_language_test(c11_clang clang-19 -std=c11 -DHY_CHECKED)
add_language_test(cxx17_gcc g++ -std=c++17 -DHY_CHECKED -x c++)
add_language_test(cxx17_clang clang++-19 -std=c++17 -x c++)

add_test(NAME native_readme COMMAND ${HALYARD_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/readme.py 00_first_look.cl
                                    00_first_look.c WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/examples)
