# `make test-fuzz` builds and runs the targets. Without the sanitizers they are only compiled, for the lint.
file(GLOB sources CONFIGURE_DEPENDS *.c)
if(NOT HALYARD_SANITIZE)
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(fuzz_sources PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  return()
endif()

# Counters cost the other tests little, and save a second build.
set(counters -fsanitize-coverage=inline-8bit-counters,pc-table)
foreach(room base hsail ir simt target finalize)
  target_compile_options(hy_${room} PRIVATE ${counters})
endforeach()

add_custom_target(fuzzers)

# fuzzer(NAME [source...] [PRODUCT source...]): the product's sources are those that no room has, below src/.
function(fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" PRODUCT)
  list(TRANSFORM ARG_PRODUCT PREPEND ${PROJECT_SOURCE_DIR}/src/)
  set_source_files_properties(${ARG_PRODUCT} PROPERTIES COMPILE_OPTIONS ${counters})
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL fuzz_${name}.c ${ARG_UNPARSED_ARGUMENTS} ${ARG_PRODUCT})
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(fuzz_${name} PRIVATE hy_finalize)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer -static-libsan)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

fuzzer(hsail pipeline.c hsail_mutator.c)
fuzzer(brig pipeline.c brig_mutator.c)
fuzzer(code_object pipeline.c brig_mutator.c)
fuzzer(layout PRODUCT api/native/layout_text.c cli/layout_compute.c)
fuzzer(npy PRODUCT cli/npy.c cli/array.c)
