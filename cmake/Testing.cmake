# What the folders of tests/ share.

enable_testing()
set(CMAKE_BUILD_WITH_INSTALL_RPATH OFF) # tests are not installed, and lie outside bin/

# Debian's Python modules are installed for this interpreter, which need not be the first on the PATH.
find_program(HALYARD_PYTHON python3 HINTS /usr/bin REQUIRED)

# Halyard as the only OpenCL platform, the host as the device, and a cache that is not the user's.
set(HALYARD_TEST_ENVIRONMENT OCL_ICD_VENDORS=${HALYARD_VENDORS_FOLDER} HALYARD_DEVICE=host
                             HALYARD_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(HALYARD_CPU_DEVICES arm64-v8.2 arm64)
else()
  set(HALYARD_CPU_DEVICES avx512 avx2)
endif()

# Lavapipe, in the three ways that tests/on-device describes.
set(HALYARD_VULKAN_DEVICES vulkan vulkan_staged vulkan_minimal)

# halyard_device_tests(NAME [FOREIGN] [VULKAN] [DEVICES device...] [QUICK device...] [EXCLUDED device reason...]
#                      COMMAND word...)
#
# The test NAME_DEVICE for each device, by default the host's, skipped where the host lacks it.
#   FOREIGN   A program that we did not build loads our libraries.
#   VULKAN    Adds the Vulkan devices. A test on one has the label gpu, unless QUICK names it.
#   EXCLUDED  The device's own rules or limits keep it from this test, which is skipped with that reason.
function(halyard_device_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "FOREIGN;VULKAN" "" "DEVICES;QUICK;EXCLUDED;COMMAND")
  if(NOT ARG_DEVICES)
    set(ARG_DEVICES interp ${HALYARD_CPU_DEVICES})
  endif()
  if(ARG_VULKAN)
    list(APPEND ARG_DEVICES ${HALYARD_VULKAN_DEVICES})
  endif()
  if(ARG_FOREIGN)
    list(PREPEND ARG_COMMAND ${HALYARD_FOREIGN_ENVIRONMENT})
  endif()
  while(ARG_EXCLUDED)
    list(POP_FRONT ARG_EXCLUDED device reason)
    set(reason_for_${device} ${reason})
  endwhile()
  foreach(device ${ARG_DEVICES})
    if(DEFINED reason_for_${device})
      add_test(NAME ${name}_${device} COMMAND sh -c "echo \"skipped: $0\"; exit 77" ${reason_for_${device}})
    else()
      add_test(NAME ${name}_${device} COMMAND ${PROJECT_SOURCE_DIR}/tests/on-device ${device} ${ARG_COMMAND})
    endif()
    set_tests_properties(${name}_${device} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${HALYARD_TEST_ENVIRONMENT}")
    if(device IN_LIST HALYARD_VULKAN_DEVICES AND NOT device IN_LIST ARG_QUICK)
      set_tests_properties(${name}_${device} PROPERTIES LABELS gpu)
    endif()
  endforeach()
endfunction()
