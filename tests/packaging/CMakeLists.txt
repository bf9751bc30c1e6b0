# The application is also built here, for the linter and for halyard_add_kernel within this tree.
add_executable(packaging_app app/main.c)
target_link_libraries(packaging_app PRIVATE halyard::halyard)
set_target_properties(packaging_app PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
halyard_add_kernel(packaging_app app/scale.cl INCLUDE_DIRECTORIES app/include OPTIONS -DOFFSET=1)

foreach(case Headers WithoutLlvm Packages MovedPrefix FetchContent)
  string(REGEX REPLACE "([a-z])([A-Z])" "\\1_\\2" name packaging_${case})
  string(TOLOWER ${name} name)
  add_test(NAME ${name} COMMAND ${HALYARD_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_packaging.py ${case})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77
                       ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};SANITIZE=$<BOOL:${HALYARD_SANITIZE}>")
endforeach()
