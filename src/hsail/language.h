/* The OpenCL C that we offer. The compiler defines these names, and the OpenCL platform reports them and
 * derives its capabilities from them, so the two cannot disagree. List only what works. */
#pragma once

/* A kernel may require sub-groups of any power of two in this range. */
enum { MIN_WARP_SIZE = 8, MAX_WARP_SIZE = 64 };

/* clang-format off */
/*    name                                          version */
#define LANGUAGE_EXTENSIONS(X)                               \
    X(cl_ext_cxx_for_opencl,                        1, 0, 0) \
    X(cl_khr_byte_addressable_store,                1, 0, 0) \
    X(cl_khr_3d_image_writes,                       1, 0, 0) \
    X(cl_khr_depth_images,                          1, 0, 0) \
    X(cl_khr_image2d_from_buffer,                   1, 0, 0) \
    X(cl_khr_fp16,                                  1, 0, 0) \
    X(cl_khr_fp64,                                  1, 0, 0) \
    X(cl_khr_global_int32_base_atomics,             1, 0, 0) \
    X(cl_khr_global_int32_extended_atomics,         1, 0, 0) \
    X(cl_khr_local_int32_base_atomics,              1, 0, 0) \
    X(cl_khr_local_int32_extended_atomics,          1, 0, 0) \
    X(cl_khr_subgroup_ballot,                       1, 0, 0) \
    X(cl_khr_subgroup_clustered_reduce,             1, 0, 0) \
    X(cl_khr_subgroup_extended_types,               1, 0, 0) \
    X(cl_khr_subgroup_non_uniform_arithmetic,       1, 0, 0) \
    X(cl_khr_subgroup_non_uniform_vote,             1, 0, 0) \
    X(cl_khr_subgroup_rotate,                       1, 0, 0) \
    X(cl_khr_subgroup_shuffle,                      1, 0, 0) \
    X(cl_khr_subgroup_shuffle_relative,             1, 0, 0) \
    X(cl_intel_required_subgroup_size,              1, 0, 0) \
    X(cl_khr_int64_base_atomics,                    1, 0, 0) \
    X(cl_khr_int64_extended_atomics,                1, 0, 0)

/* The optional features of OpenCL C 3.0. */
#define LANGUAGE_FEATURES(X)                      \
    X(__opencl_c_atomic_order_acq_rel)            \
    X(__opencl_c_atomic_order_seq_cst)            \
    X(__opencl_c_atomic_scope_all_devices)        \
    X(__opencl_c_atomic_scope_device)             \
    X(__opencl_c_generic_address_space)           \
    X(__opencl_c_program_scope_global_variables)  \
    X(__opencl_c_subgroups)                       \
    X(__opencl_c_work_group_collective_functions) \
    X(__opencl_c_images)                          \
    X(__opencl_c_3d_image_writes)                 \
    X(__opencl_c_read_write_images)               \
    X(__opencl_c_fp64)                            \
    X(__opencl_c_int64)
/* clang-format on */
