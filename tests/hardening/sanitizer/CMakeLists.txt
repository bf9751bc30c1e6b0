# `make test-threads`: the libraries and the tests that use threads, built by clang with ThreadSanitizer.
cmake_minimum_required(VERSION 3.25)
project(halyard_threads LANGUAGES C)

set(COMPILER_FOLDER "" CACHE PATH "An ordinary build's lib/halyard, whose compiler is used")
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)

execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libclang_rt.tsan-${CMAKE_SYSTEM_PROCESSOR}.so
                OUTPUT_VARIABLE tsan_library OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET tsan_library PARENT_PATH tsan_folder)
# Unoptimised, since building takes far longer than running.
add_compile_options(-fsanitize=thread -gline-tables-only)
add_link_options(-fsanitize=thread -shared-libsan LINKER:-rpath,${tsan_folder})

set(HALYARD_HLC OFF CACHE STRING "")
set(HALYARD_COMMAND OFF CACHE BOOL "")
add_subdirectory(${root} halyard EXCLUDE_FROM_ALL)
set(halyard_build ${PROJECT_BINARY_DIR}/halyard)
file(MAKE_DIRECTORY ${halyard_build}/lib/halyard)
file(CREATE_LINK ${COMPILER_FOLDER}/halyard-hlc ${halyard_build}/lib/halyard/halyard-hlc SYMBOLIC)

enable_testing()
find_library(CMOCKA cmocka REQUIRED)
add_compile_definitions(_GNU_SOURCE LITTLEENDIAN_CPU)
include_directories(${root}/tests)
link_libraries(${CMOCKA})

file(CONFIGURE OUTPUT probe.c CONTENT "int main(void) { return 0; }\n")
add_executable(probe ${PROJECT_BINARY_DIR}/probe.c)

file(GLOB faces CONFIGURE_DEPENDS ../face*.c)
add_executable(building ../threads.c ${faces})
target_link_libraries(building PRIVATE halyard_shared halyard-hsa halyard-opencl hy_base)

add_executable(native ${root}/tests/native/threads.c)
target_compile_definitions(native PRIVATE HY_SOURCE_FOLDER="${root}/tests/native")
target_link_libraries(native PRIVATE halyard_shared)

add_executable(opencl ${root}/tests/opencl/test_threads.c ${root}/tests/opencl/fixture.c)
target_include_directories(opencl PRIVATE ${root}/src)
target_link_libraries(opencl PRIVATE OpenCL)
add_dependencies(opencl halyard-opencl)

# add_thread_test(NAME PROGRAM variable=value...)
function(add_thread_test name program)
  add_test(NAME threads_${name} COMMAND ${PROJECT_SOURCE_DIR}/start $<TARGET_FILE:probe> $<TARGET_FILE:${program}>)
  set_property(TEST threads_${name} PROPERTY SKIP_RETURN_CODE 77)
  set_property(TEST threads_${name} PROPERTY ENVIRONMENT HALYARD_THREADS=3 HALYARD_CACHE_DIR=${PROJECT_BINARY_DIR}/cache
               OCL_ICD_VENDORS=${halyard_build}/etc/OpenCL/vendors TSAN_OPTIONS=atexit_sleep_ms=0 ${ARGN})
endfunction()
add_thread_test(building building)
add_thread_test(building_checked building HALYARD_CHECK=1 HALYARD_TIME_LIMIT_MS=1000000
                HALYARD_TRACE=${PROJECT_BINARY_DIR}/trace.json)
add_thread_test(sharing_native native)
add_thread_test(sharing_opencl opencl)
add_thread_test(sharing_opencl_checked opencl HALYARD_CHECK=1)
