# What the folders of tests/ share.

enable_testing()
set(CMAKE_BUILD_WITH_INSTALL_RPATH OFF) # tests are not installed, and lie outside bin/

# Debian's Python modules are installed for this interpreter, which need not be the first on the PATH.
find_program(HALYARD_PYTHON python3 HINTS /usr/bin REQUIRED)

# Halyard as the only OpenCL platform, and a cache that is not the user's.
set(HALYARD_TEST_ENVIRONMENT OCL_ICD_VENDORS=${HALYARD_VENDORS_FOLDER}
                             HALYARD_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache)

# halyard_device_tests(NAME [FOREIGN] [DEVICES device...] COMMAND word...): the test NAME_DEVICE for each device,
# by default all, skipped where the host lacks it. FOREIGN: a program that we did not build loads our libraries.
function(halyard_device_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG FOREIGN "" "DEVICES;COMMAND")
  if(NOT ARG_DEVICES)
    set(ARG_DEVICES interp avx512 avx2)
  endif()
  if(ARG_FOREIGN)
    list(PREPEND ARG_COMMAND ${HALYARD_FOREIGN_ENVIRONMENT})
  endif()
  foreach(device ${ARG_DEVICES})
    add_test(NAME ${name}_${device} COMMAND ${PROJECT_SOURCE_DIR}/tests/on-device ${device} ${ARG_COMMAND})
    set_tests_properties(${name}_${device} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${HALYARD_TEST_ENVIRONMENT}")
  endforeach()
endfunction()
