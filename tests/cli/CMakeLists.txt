file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  get_filename_component(module ${script} NAME_WE)
  string(REPLACE "test_" "cli_" name ${module})
  add_test(NAME ${name} COMMAND ${HALYARD_PYTHON} -B -m unittest ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT HALYARD=$<TARGET_FILE:halyard>)
endforeach()
