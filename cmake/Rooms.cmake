# Compiler settings and the helper that every folder of src/ builds with.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(HALYARD_VENDORS_FOLDER ${PROJECT_BINARY_DIR}/etc/OpenCL/vendors)

# The build tree and an installed prefix have one layout, and either may be moved.
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
# What is installed keeps one run path. To make room for another, CMake would pad the build tree's with
# empty entries, which stand for the current folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

# Assertions stay on in every build: a stopped compiler is better than wrong code.
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")

# Constant folding and the interpreter must round exactly as written.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -ffp-contract=off -fno-semantic-interposition -ffunction-sections -fdata-sections)
add_compile_options($<$<BOOL:${HALYARD_WERROR}>:-Werror>)
add_link_options(LINKER:--gc-sections)
add_compile_definitions(_GNU_SOURCE HALYARD_VERSION="${PROJECT_VERSION}")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  add_compile_definitions(LITTLEENDIAN_CPU) # Debian's hsa.h knows the byte order of x86 alone
endif()

# halyard_room(NAME [USES room-or-library...]): the static library hy_NAME, from every C file
# in and below the current folder.
function(halyard_room name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" USES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(hy_${name} STATIC ${sources})
  target_include_directories(hy_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(hy_${name} PUBLIC ${ARG_USES})
endfunction()
