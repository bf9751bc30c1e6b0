/* The number of trailing zero bits, which OpenCL C 2.0 adds. */
#include "kernellib.h"

#define TRAILING_ZEROS(T, Unsigned)                            \
    BUILTIN T ctz(T x)                                         \
    {                                                          \
        return __builtin_ctzg((Unsigned)x, (int)sizeof x * 8); \
    }                                                          \
    VECTORS_UNARY(ctz, T)

#define BOTH_SIGNS(T) TRAILING_ZEROS(T, u##T) TRAILING_ZEROS(u##T, u##T)

BOTH_SIGNS(char)
BOTH_SIGNS(short)
BOTH_SIGNS(int)
BOTH_SIGNS(long)
