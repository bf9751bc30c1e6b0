# Kernels of the kinds that break CPU runtimes, each with its right results in piglit's format.
set(excluded_fma-pair-across-barrier vulkan_minimal "the device has no doubles")

file(GLOB cases CONFIGURE_DEPENDS *.cl)
foreach(case ${cases})
  get_filename_component(name ${case} NAME_WE)
  halyard_device_tests(case_${name} FOREIGN VULKAN EXCLUDED ${excluded_${name}}
    COMMAND ${HALYARD_PYTHON} ${PROJECT_SOURCE_DIR}/scripts/piglit-cl $<TARGET_FILE:halyard-opencl> "^${name}$"
            --dir ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
halyard_device_tests(cases_checked FOREIGN
  COMMAND HALYARD_CHECK=races HALYARD_TIME_LIMIT_MS=200000 ${HALYARD_PYTHON} ${PROJECT_SOURCE_DIR}/scripts/piglit-cl
          $<TARGET_FILE:halyard-opencl> --dir ${CMAKE_CURRENT_SOURCE_DIR})
