/* The OpenCL C that we offer. The compiler defines these names, and the OpenCL platform reports them and
 * derives its capabilities from them, so the two cannot disagree. List only what works. */
#pragma once

/* clang-format off */
/*    name                                          version */
#define LANGUAGE_EXTENSIONS(X)                               \
    X(cl_ext_cxx_for_opencl,                        1, 0, 0) \
    X(cl_khr_byte_addressable_store,                1, 0, 0) \
    X(cl_khr_fp16,                                  1, 0, 0) \
    X(cl_khr_fp64,                                  1, 0, 0) \
    X(cl_khr_global_int32_base_atomics,             1, 0, 0) \
    X(cl_khr_global_int32_extended_atomics,         1, 0, 0) \
    X(cl_khr_local_int32_base_atomics,              1, 0, 0) \
    X(cl_khr_local_int32_extended_atomics,          1, 0, 0) \
    X(cl_khr_int64_base_atomics,                    1, 0, 0) \
    X(cl_khr_int64_extended_atomics,                1, 0, 0)

/* The optional features of OpenCL C 3.0. */
#define LANGUAGE_FEATURES(X)                     \
    X(__opencl_c_atomic_order_acq_rel)           \
    X(__opencl_c_atomic_order_seq_cst)           \
    X(__opencl_c_atomic_scope_all_devices)       \
    X(__opencl_c_atomic_scope_device)            \
    X(__opencl_c_generic_address_space)          \
    X(__opencl_c_program_scope_global_variables) \
    X(__opencl_c_fp64)                           \
    X(__opencl_c_int64)
/* clang-format on */
