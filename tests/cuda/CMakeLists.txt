# No GPU is used here. ptxas says whether our PTX is valid, and a simulation (stand_in/stand_in.h) runs it.
file(GLOB sources CONFIGURE_DEPENDS stand_in/*.c)
set(stand_in_folder ${PROJECT_BINARY_DIR}/tests/stand-in)
add_library(cuda_stand_in SHARED ${sources})
target_link_libraries(cuda_stand_in PRIVATE hy_base m)
target_compile_options(cuda_stand_in PRIVATE -frounding-math)
target_link_options(cuda_stand_in PRIVATE LINKER:-Bsymbolic)
set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})

find_program(HALYARD_PTXAS ptxas HINTS /usr/local/cuda/bin)
find_program(HALYARD_NVCC nvcc HINTS /usr/local/cuda/bin)
find_path(HALYARD_CUDA_HEADERS cuda.h HINTS /usr/local/cuda/include)

function(skipped_test name reason)
  add_test(NAME ${name} COMMAND sh -c "echo 'skipped: ${reason}'; exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# cuda_test(NAME [QUICK] [ASSEMBLE all|novel] [MODEL device] [IN folder] [NEEDS fixture] COMMAND word...)
#
# The test cuda_NAME, on the simulation. It has the label gpu unless it is QUICK. For ASSEMBLE, see with-ptxas.
function(cuda_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG QUICK "ASSEMBLE;MODEL;IN;NEEDS" COMMAND)
  if(NOT ARG_MODEL)
    set(ARG_MODEL discrete)
  endif()
  if(ARG_ASSEMBLE)
    list(PREPEND ARG_COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-ptxas ${HALYARD_PTXAS} ${ARG_ASSEMBLE})
  endif()
  add_test(NAME cuda_${name} COMMAND ${ARG_COMMAND} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${ARG_IN})
  set(environment ${HALYARD_TEST_ENVIRONMENT} LD_LIBRARY_PATH=${stand_in_folder} HALYARD_DEVICE=cuda
                  STAND_IN_CUDA=${ARG_MODEL} BUILD=${PROJECT_BINARY_DIR})
  set_tests_properties(cuda_${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}"
                                               FIXTURES_REQUIRED "${ARG_NEEDS}")
  if(NOT ARG_QUICK)
    set_tests_properties(cuda_${name} PROPERTIES LABELS gpu)
  endif()
endfunction()

# ---- The driver's interface ----

if(HALYARD_CUDA_HEADERS)
  add_test(NAME cuda_declarations COMMAND ${CMAKE_C_COMPILER} -fsyntax-only -isystem ${HALYARD_CUDA_HEADERS}
                                          -I${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR}/declarations.h)
else()
  skipped_test(cuda_declarations "cuda.h is not installed")
endif()

add_executable(cuda_device device.c)
target_include_directories(cuda_device PRIVATE ..)
target_link_libraries(cuda_device PRIVATE hy_device cuda_stand_in m ${CMOCKA})
set_target_properties(cuda_device PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
foreach(model discrete integrated coherent narrow)
  cuda_test(device_${model} QUICK MODEL ${model} COMMAND $<TARGET_FILE:cuda_device>)
endforeach()
cuda_test(ptxas_device ASSEMBLE novel COMMAND $<TARGET_FILE:cuda_device>)

# ---- The yardstick at small sizes, the cases, and kernels for what only this back end does ----

set(prepare ${HALYARD_PYTHON} ${PROJECT_SOURCE_DIR}/bench/gpu/prepare.py $<TARGET_FILE:halyard>)
set(prepared ${CMAKE_CURRENT_BINARY_DIR}/prepared)
file(GLOB yardstick CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/kernels/*.cl)
file(GLOB others CONFIGURE_DEPENDS ../cases/*.cl kernels/*.cl)
list(TRANSFORM yardstick REPLACE ".*/" ${PROJECT_BINARY_DIR}/bench/small/kernels/ OUTPUT_VARIABLE small)
set(check $<TARGET_FILE:gpu_yardstick> -d cuda -r interp -n 0 ${prepared} ${small} ${others})

cuda_test(prepare QUICK COMMAND ${prepare} ${prepared} ${yardstick} ${others})
set_tests_properties(cuda_prepare PROPERTIES FIXTURES_SETUP brig)
cuda_test(kernels QUICK NEEDS brig COMMAND ${check})
cuda_test(kernels_integrated MODEL integrated NEEDS brig COMMAND ${check})
cuda_test(kernels_coherent MODEL coherent NEEDS brig COMMAND ${check})
cuda_test(ptxas_kernels QUICK ASSEMBLE all NEEDS brig COMMAND ${check})
cuda_test(ptx QUICK NEEDS brig COMMAND ${HALYARD_PYTHON} -B test_ptx.py)

# That nvcc's code gets the same results checks the simulation, and the header that the comparison relies on.
if(HALYARD_NVCC)
  cuda_test(prepare_nvcc COMMAND ${prepare} ${prepared}-nvcc ${yardstick} --nvcc ${HALYARD_NVCC})
  set_tests_properties(cuda_prepare_nvcc PROPERTIES FIXTURES_SETUP nvcc)
  cuda_test(nvcc NEEDS nvcc COMMAND $<TARGET_FILE:gpu_yardstick> -d cuda -r interp -n 1 ${prepared}-nvcc ${small})
  set_tests_properties(cuda_nvcc PROPERTIES FAIL_REGULAR_EXPRESSION "WRONG|FAILED" PASS_REGULAR_EXPRESSION " of 25 are over")
else()
  skipped_test(cuda_nvcc "nvcc is not installed")
endif()

# ---- Other folders' tests ----

cuda_test(random QUICK COMMAND $<TARGET_FILE:random_kernels> 1 100)
cuda_test(random_more MODEL narrow COMMAND $<TARGET_FILE:random_kernels> 101 700)
cuda_test(ptxas_random ASSEMBLE all COMMAND $<TARGET_FILE:random_kernels> 1 30)
cuda_test(images COMMAND $<TARGET_FILE:image_kernels> ${PROJECT_SOURCE_DIR}/tests/image)

foreach(name convert exceptions faults float integer memory packed programs rounding work_items)
  cuda_test(opcodes_${name} IN ../opcodes COMMAND $<TARGET_FILE:test_opcodes_${name}>)
  list(APPEND opcode_tests $<TARGET_FILE:test_opcodes_${name}>)
endforeach()
list(FILTER opcode_tests EXCLUDE REGEX rounding)
list(JOIN opcode_tests " && " opcode_tests)
cuda_test(ptxas_opcodes ASSEMBLE novel IN ../opcodes COMMAND sh -c "${opcode_tests}")

file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/[0-9][0-9]_*.c)
list(FILTER examples EXCLUDE REGEX "_mpi_[^/]*$")
foreach(source ${examples})
  get_filename_component(name ${source} NAME_WE)
  if(name MATCHES "shared_memory|hsa_signals|hsa_enqueue")
    skipped_test(cuda_example_${name} "on cuda, the host and a running kernel cannot talk through memory")
  else()
    cuda_test(example_${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/expect-output ${PROJECT_SOURCE_DIR}/examples/${name}.out
                                      $<TARGET_FILE:${name}>)
  endif()
endforeach()

# The command writes code for any shape of group, and needs no device.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cl* ${PROJECT_SOURCE_DIR}/examples/*.hsail)
cuda_test(ptxas_any_shape ASSEMBLE all COMMAND ./finalize-each $<TARGET_FILE:halyard> ${sources} ${yardstick})
