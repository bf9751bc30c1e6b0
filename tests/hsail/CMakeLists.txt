halyard_unit_tests(USES hy_hsail m)
set_tests_properties(hsail_reference PROPERTIES SKIP_RETURN_CODE 77)
