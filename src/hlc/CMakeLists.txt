# halyard-hlc, the only program that links LLVM, and the builtins that lie beside it.
set(HALYARD_HLC AUTO CACHE STRING "Build the OpenCL C compiler: ON, OFF, or AUTO if clang, LLVM and libclc 19 are there")
if(NOT HALYARD_HLC)
  return()
endif()

macro(leave_unless_found)
  foreach(part ${ARGN})
    if(NOT ${part} AND HALYARD_HLC STREQUAL "AUTO")
      message(WARNING "Building without the OpenCL C compiler, which needs clang, LLVM and libclc 19 (no ${part})")
      return()
    elseif(NOT ${part})
      message(FATAL_ERROR "The OpenCL C compiler needs clang, LLVM and libclc 19 (no ${part})")
    endif()
  endforeach()
endmacro()

set(HALYARD_TRIPLE nvptx64-unknown-unknown CACHE INTERNAL "libclc's triple, used as a data layout")
find_program(HALYARD_LLVM_CONFIG llvm-config-19)
leave_unless_found(HALYARD_LLVM_CONFIG)
foreach(folder bindir includedir libdir)
  execute_process(COMMAND ${HALYARD_LLVM_CONFIG} --${folder} OUTPUT_VARIABLE llvm_${folder}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
find_program(HALYARD_CLANG clang PATHS ${llvm_bindir} NO_DEFAULT_PATH)
find_program(HALYARD_LLVM_LINK llvm-link PATHS ${llvm_bindir} NO_DEFAULT_PATH)
find_path(HALYARD_CLANG_HEADERS opencl-c-base.h PATHS ${llvm_libdir}/clang/19/include NO_DEFAULT_PATH)
find_library(HALYARD_LLVM LLVM-19 PATHS ${llvm_libdir})
find_file(HALYARD_LIBCLC nvptx64--.bc PATHS /usr/lib/clc /usr/share/clc /usr/lib64/clc)
leave_unless_found(HALYARD_CLANG HALYARD_LLVM_LINK HALYARD_CLANG_HEADERS HALYARD_LLVM HALYARD_LIBCLC)

set(destination ${PROJECT_BINARY_DIR}/lib/halyard)
add_subdirectory(${PROJECT_SOURCE_DIR}/kernellib ${PROJECT_BINARY_DIR}/kernellib)

# Kernels get a folder with our headers alone: the prefix's own include folder may hold the C library's.
file(MAKE_DIRECTORY ${destination}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/halyard ${destination}/include/halyard SYMBOLIC)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(halyard-hlc ${sources})
add_dependencies(halyard-hlc kernellib)
set_target_properties(halyard-hlc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${destination} INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(halyard-hlc SYSTEM PRIVATE ${llvm_includedir})
target_link_libraries(halyard-hlc PRIVATE hy_hsail hy_base ${HALYARD_LLVM})
target_compile_options(halyard-hlc PRIVATE $<$<BOOL:${HALYARD_WERROR}>:-Werror>)
target_compile_definitions(halyard-hlc PRIVATE HLC_CLANG="${HALYARD_CLANG}" HLC_TRIPLE="${HALYARD_TRIPLE}"
                           HLC_CLANG_HEADERS="${HALYARD_CLANG_HEADERS}" HLC_LIBCLC="${HALYARD_LIBCLC}")

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME compiler)
install(TARGETS halyard-hlc DESTINATION lib/halyard)
install(FILES ${destination}/kernellib.bc ${destination}/half.bc DESTINATION lib/halyard)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/halyard DESTINATION lib/halyard/include)
