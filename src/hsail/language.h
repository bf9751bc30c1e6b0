/* The OpenCL C that we offer. The compiler defines these names, and the OpenCL platform reports them and
 * derives its capabilities from them, so the two cannot disagree. List only what works. */
#pragma once

/* clang-format off */
/*    name                                          version */
#define LANGUAGE_EXTENSIONS(X)                               \
    X(cl_khr_byte_addressable_store,                1, 0, 0) \
    X(cl_khr_fp64,                                  1, 0, 0) \
    X(cl_khr_global_int32_base_atomics,             1, 0, 0) \
    X(cl_khr_global_int32_extended_atomics,         1, 0, 0) \
    X(cl_khr_local_int32_base_atomics,              1, 0, 0) \
    X(cl_khr_local_int32_extended_atomics,          1, 0, 0) \
    X(cl_khr_int64_base_atomics,                    1, 0, 0) \
    X(cl_khr_int64_extended_atomics,                1, 0, 0)

/* The optional features of OpenCL C 3.0. */
#define LANGUAGE_FEATURES(X) \
    X(__opencl_c_fp64)       \
    X(__opencl_c_int64)
/* clang-format on */
