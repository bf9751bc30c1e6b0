/* The builtins of half that only move bits, and so are those of ushort. */
#include "kernellib.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

/* clang-format off */
#define SELECT(n, Mask) \
    BUILTIN half##n select(half##n a, half##n b, Mask##n c) \
    { return as_half##n(select(as_ushort##n(a), as_ushort##n(b), c)); }

#define SHUFFLES(m, n) \
    BUILTIN half##n shuffle(half##m x, ushort##n mask) { return as_half##n(shuffle(as_ushort##m(x), mask)); } \
    BUILTIN half##n shuffle2(half##m x, half##m y, ushort##n mask) \
    { return as_half##n(shuffle2(as_ushort##m(x), as_ushort##m(y), mask)); }
#define SHUFFLES_TO(n) SHUFFLES(2, n) SHUFFLES(4, n) SHUFFLES(8, n) SHUFFLES(16, n)

#define LOAD(n, space) \
    BUILTIN half##n vload##n(size_t i, const space half *p) \
    { return as_half##n(vload##n(i, (const space ushort *)p)); }
#define STORE(n, space) \
    BUILTIN void vstore##n(half##n v, size_t i, space half *p) { vstore##n(as_ushort##n(v), i, (space ushort *)p); }
#define ACCESSES(space, ...) FOR_VECTOR_SIZES(LOAD, space) FOR_VECTOR_SIZES(STORE, space)

#define COPIES(n, to_space, from_space) \
    BUILTIN event_t async_work_group_strided_copy(to_space half##n *to, const from_space half##n *from, \
                                                  size_t count, size_t stride, event_t event) \
    { \
        return async_work_group_strided_copy((to_space ushort##n *)to, (const from_space ushort##n *)from, \
                                             count, stride, event); \
    } \
    BUILTIN event_t async_work_group_copy(to_space half##n *to, const from_space half##n *from, size_t count, \
                                          event_t event) \
    { return async_work_group_strided_copy(to, from, count, 1, event); }

#define EACH_SIZE(n, ...) \
    SELECT(n, short) SELECT(n, ushort) COPIES(n, local, global) COPIES(n, global, local) \
    BUILTIN half##n bitselect(half##n a, half##n b, half##n c) \
    { return as_half##n(bitselect(as_ushort##n(a), as_ushort##n(b), as_ushort##n(c))); } \
    BUILTIN void prefetch(const global half##n *p, size_t count) { prefetch((const global ushort##n *)p, count); }

FOR_ALL_SIZES(EACH_SIZE, )
SHUFFLES_TO(2) SHUFFLES_TO(4) SHUFFLES_TO(8) SHUFFLES_TO(16)
FOR_WRITABLE_SPACES(ACCESSES, )
FOR_VECTOR_SIZES(LOAD, constant)
    /* clang-format on */
