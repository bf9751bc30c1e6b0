/* What the warp and block operations share. */
#pragma once

#include "kernellib.h"

#include <halyard/kernel.h>

/* Each type, with the unsigned type of its size, and the type in which its sums wrap or round. */
/* clang-format off */
#define FOR_COLLECTIVE_TYPES(X)                                                \
    X(int, uint, uint) X(uint, uint, uint) X(float, uint, float)               \
    X(long, ulong, ulong) X(ulong, ulong, ulong) X(double, ulong, double)
/* clang-format on */

#define HELPER static inline __attribute__((overloadable, unused))

#define INTEGER_EXTREMES(T)        \
    HELPER T combine_min(T a, T b) \
    {                              \
        return a < b ? a : b;      \
    }                              \
    HELPER T combine_max(T a, T b) \
    {                              \
        return a > b ? a : b;      \
    }
#define FLOAT_EXTREMES(T)                       \
    HELPER T combine_min(T a, T b)              \
    {                                           \
        return __builtin_elementwise_min(a, b); \
    }                                           \
    HELPER T combine_max(T a, T b)              \
    {                                           \
        return __builtin_elementwise_max(a, b); \
    }
#define SUM(T, Bits, Sum)            \
    HELPER T combine_sum(T a, T b)   \
    {                                \
        return (T)((Sum)a + (Sum)b); \
    }

INTEGER_EXTREMES(int)
INTEGER_EXTREMES(uint)
INTEGER_EXTREMES(long)
INTEGER_EXTREMES(ulong)
FLOAT_EXTREMES(float)
FLOAT_EXTREMES(double)
FOR_COLLECTIVE_TYPES(SUM)
