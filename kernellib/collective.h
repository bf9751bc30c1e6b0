/* What the warp and block operations share with OpenCL's sub-group and work-group functions. */
#pragma once

#include "kernellib.h"

#include <halyard/kernel.h>

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define HELPER static inline __attribute__((overloadable, unused))

enum { MAX_WARP_SIZE = 64 };

/* Always a constant, so that inlining leaves one case. The last three are for integers. */
enum hy_operation { ADD, MUL, MIN, MAX, AND, OR, XOR };

/* Each type, the unsigned type of its size, the whole type that it is computed in, and its range. */
/* clang-format off */
#define FOR_WHOLE_INTEGERS(X) \
    X(int, uint, int, INT_MIN, INT_MAX)      X(uint, uint, uint, 0, UINT_MAX) \
    X(long, ulong, long, LONG_MIN, LONG_MAX) X(ulong, ulong, ulong, 0, ULONG_MAX)
#define FOR_NARROW_INTEGERS(X) \
    X(char, uchar, int, CHAR_MIN, CHAR_MAX)   X(uchar, uchar, uint, 0, UCHAR_MAX) \
    X(short, ushort, int, SHRT_MIN, SHRT_MAX) X(ushort, ushort, uint, 0, USHRT_MAX)
#define FOR_WHOLE_FLOATS(X) \
    X(float, uint, float, -INFINITY, INFINITY) X(double, ulong, double, -INFINITY, INFINITY)
#define FOR_HALF(X) X(half, ushort, float, -INFINITY, INFINITY)

#define FOR_WHOLE_TYPES(X) FOR_WHOLE_INTEGERS(X) FOR_WHOLE_FLOATS(X)
#define FOR_SCALAR_TYPES(X) FOR_WHOLE_TYPES(X) FOR_NARROW_INTEGERS(X) FOR_HALF(X)
/* clang-format on */

/* A warp reduces in aligned clusters of lanes. An exclusive scan gives `first` to the first thread. */
#define DECLARE_CORE(T, ...)                                                         \
    BUILTIN T hy_warp_reduce(enum hy_operation operation, T value, uint cluster);    \
    BUILTIN T hy_warp_scan(enum hy_operation operation, T value);                    \
    BUILTIN T hy_warp_exclusive_scan(enum hy_operation operation, T value, T first); \
    BUILTIN T hy_block_reduce(enum hy_operation operation, T value);                 \
    BUILTIN T hy_block_scan(enum hy_operation operation, T value);                   \
    BUILTIN T hy_block_exclusive_scan(enum hy_operation operation, T value);

#define COMBINE_INTEGERS(T, Bits, ...)                      \
    HELPER T combine(enum hy_operation operation, T a, T b) \
    {                                                       \
        switch (operation) {                                \
        case ADD: return (T)((Bits)a + (Bits)b);            \
        case MUL: return (T)((Bits)a * (Bits)b);            \
        case MIN: return a < b ? a : b;                     \
        case MAX: return a > b ? a : b;                     \
        case AND: return a & b;                             \
        case OR: return a | b;                              \
        default: return a ^ b;                              \
        }                                                   \
    }

#define COMBINE_FLOATS(T, ...)                              \
    HELPER T combine(enum hy_operation operation, T a, T b) \
    {                                                       \
        switch (operation) {                                \
        case ADD: return a + b;                             \
        case MUL: return a * b;                             \
        case MIN: return __builtin_elementwise_min(a, b);   \
        default: return __builtin_elementwise_max(a, b);    \
        }                                                   \
    }

#define IDENTITY(T, Bits, Whole, lowest, highest)                                     \
    static inline __attribute__((unused)) T identity_##T(enum hy_operation operation) \
    {                                                                                 \
        switch (operation) {                                                          \
        case MUL: return 1;                                                           \
        case MIN: return highest;                                                     \
        case MAX: return lowest;                                                      \
        case AND: return (T)~0;                                                       \
        default: return 0;                                                            \
        }                                                                             \
    }

FOR_WHOLE_TYPES(DECLARE_CORE)
FOR_WHOLE_INTEGERS(COMBINE_INTEGERS)
FOR_WHOLE_FLOATS(COMBINE_FLOATS)
FOR_SCALAR_TYPES(IDENTITY)

/* A bit for each of the first lanes, of which there is at least one. */
HELPER ulong first_lanes(uint count)
{
    return ULONG_MAX >> (MAX_WARP_SIZE - count);
}

HELPER uint first_of(ulong lanes)
{
    return (uint)__builtin_ctzl(lanes);
}

HELPER uint warps_for(uint threads)
{
    return (threads + hy_warp_size() - 1) >> __builtin_ctz(hy_warp_size());
}

/* Moves the bits of any scalar with a function that takes only whole types. */
#define MOVE(T, Bits, function, value, ...) as_##T((Bits)function(as_##Bits(value), ##__VA_ARGS__))
