# A toolchain file: builds the libraries for AArch64 Linux with Debian's cross compiler.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)

# These need libraries of the other processor. Kernels are compiled to BRIG by the host's own build.
set(HALYARD_HLC OFF CACHE STRING "Build the OpenCL C compiler")
set(HALYARD_COMMAND OFF CACHE BOOL "Build the halyard command")
set(HALYARD_TESTS OFF CACHE BOOL "Build the tests")
