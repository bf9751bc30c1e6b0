# Each NN_name.c is built as build/examples/NN_name. Its tests run it on every device, and expect NN_name.out.

set(expect_output ${PROJECT_SOURCE_DIR}/tests/expect-output)

function(add_example name)
  add_executable(${name} ${name}.c)
  if(name MATCHES _hsa_)
    target_link_libraries(${name} PRIVATE halyard-hsa)
  else()
    target_link_libraries(${name} PRIVATE halyard_shared m)
  endif()
  target_compile_definitions(${name} PRIVATE HY_SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

foreach(name 13_shared_memory 16_hsa_signals 17_hsa_enqueue)
  set(beyond_vulkan_${name} "in Vulkan, the host and a running kernel cannot talk through memory")
endforeach()

file(GLOB sources CONFIGURE_DEPENDS [0-9][0-9]_*.c)
list(FILTER sources EXCLUDE REGEX "_mpi_[^/]*$")
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_example(${name})
  set(excluded)
  if(DEFINED beyond_vulkan_${name})
    foreach(device ${HALYARD_VULKAN_DEVICES})
      list(APPEND excluded ${device} ${beyond_vulkan_${name}})
    endforeach()
  endif()
  halyard_device_tests(example_${name} VULKAN EXCLUDED ${excluded}
                       COMMAND ${expect_output} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.out $<TARGET_FILE:${name}>)
endforeach()
target_link_libraries(13_shared_memory PRIVATE OpenCL)
halyard_add_kernel(16_hsa_signals 16_hsa_signals.hsail NAME kernels)
halyard_add_kernel(17_hsa_enqueue 17_hsa_enqueue.hsail NAME kernels)

add_subdirectory(every_target)

# One rank, two and three must all print the same. They keep to shared memory and loopback, and may run as root and
# on one core. Open MPI leaks by design, so the sanitizer does not count leaks here.
find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND AND MPIEXEC_EXECUTABLE)
  add_example(12_mpi_stencil)
  target_link_libraries(12_mpi_stencil PRIVATE MPI::MPI_C)
  set(mpi_environment
      OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
      OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_plm=isolated
      OMPI_MCA_pml=ob1 OMPI_MCA_osc=sm OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
      OMPI_MCA_oob_tcp_if_include=lo HWLOC_COMPONENTS=-gl,-opencl ASAN_OPTIONS=detect_leaks=0)
  halyard_device_tests(example_12_mpi_stencil DEVICES ${HALYARD_VULKAN_DEVICES}
                       COMMAND ${mpi_environment} ${expect_output} ${CMAKE_CURRENT_SOURCE_DIR}/12_mpi_stencil.out
                               ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:12_mpi_stencil>)
  foreach(ranks 1 2 3)
    add_test(NAME example_12_mpi_stencil_${ranks}_ranks
             COMMAND ${expect_output} ${CMAKE_CURRENT_SOURCE_DIR}/12_mpi_stencil.out
                     ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:12_mpi_stencil>)
    set_tests_properties(example_12_mpi_stencil_${ranks}_ranks
                         PROPERTIES ENVIRONMENT "${HALYARD_TEST_ENVIRONMENT};${mpi_environment}")
  endforeach()
else()
  add_test(NAME example_12_mpi_stencil COMMAND sh -c "echo 'skipped: Open MPI is not installed'; exit 77")
  set_tests_properties(example_12_mpi_stencil PROPERTIES SKIP_RETURN_CODE 77)
endif()
