# AddressSanitizer and UndefinedBehaviorSanitizer for everything that is built; needs clang.
#
# Sets HALYARD_FOREIGN_ENVIRONMENT: what a program that we did not build needs in order to load our libraries.

if(NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "HALYARD_SANITIZE needs clang: add -DCMAKE_C_COMPILER=clang-19")
endif()

execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
                OUTPUT_VARIABLE asan_library OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
get_filename_component(asan_folder ${asan_library} DIRECTORY)

# The check of function types reads the bytes before a callee, which generated code does not have.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -O1 -gline-tables-only -fno-omit-frame-pointer)
add_link_options(${sanitizers} -shared-libasan LINKER:-rpath,${asan_folder})

set(HALYARD_FOREIGN_ENVIRONMENT LD_PRELOAD=${asan_library} ASAN_OPTIONS=detect_leaks=0)
