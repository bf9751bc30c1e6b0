/* What every file of builtins shares. A builtin that is defined here replaces libclc's. */
#pragma once

#define BUILTIN __attribute__((overloadable))

/* A function declared with one of these is an HSAIL instruction: "OPCODE" or "OPCODE:LAST_OPERAND". */
#define INSTRUCTION(text) __asm("hsail." text)
#define PURE_INSTRUCTION(text) __asm("hsail." text) __attribute__((const))

/* Adding this rounds a float below 2^22 to an integer, which is then also in the low bits of the sum. */
#define ROUNDER 0x1.8p23f

/* clang-format off */
#define FOR_VECTOR_SIZES(X, ...) \
    X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__) X(8, __VA_ARGS__) X(16, __VA_ARGS__)
#define FOR_ALL_SIZES(X, ...) X(, __VA_ARGS__) FOR_VECTOR_SIZES(X, __VA_ARGS__)

/* Each vector size, with the two parts that such a vector splits into, and their sizes. */
#define FOR_SPLITS(X, ...)                                                  \
    X(2, x, y, , , __VA_ARGS__) X(3, xy, z, 2, , __VA_ARGS__) X(4, lo, hi, 2, 2, __VA_ARGS__) \
    X(8, lo, hi, 4, 4, __VA_ARGS__) X(16, lo, hi, 8, 8, __VA_ARGS__)

#define FOR_INTEGER_TYPES(X) \
    FOR_ALL_SIZES(X, char) FOR_ALL_SIZES(X, uchar) FOR_ALL_SIZES(X, short) FOR_ALL_SIZES(X, ushort) \
    FOR_ALL_SIZES(X, int) FOR_ALL_SIZES(X, uint) FOR_ALL_SIZES(X, long) FOR_ALL_SIZES(X, ulong)
#define FOR_FLOAT_TYPES(X) FOR_ALL_SIZES(X, float) FOR_ALL_SIZES(X, double)
#define FOR_WRITABLE_SPACES(X, ...) X(global, __VA_ARGS__) X(local, __VA_ARGS__) X(private, __VA_ARGS__)

#define SPLIT_UNARY(n, a, b, na, nb, name, T) \
    BUILTIN T##n name(T##n v) { return (T##n)(name(v.a), name(v.b)); }
#define SPLIT_BINARY(n, a, b, na, nb, name, T, U) \
    BUILTIN T##n name(T##n v, U##n w) { return (T##n)(name(v.a, w.a), name(v.b, w.b)); }
/* clang-format on */

/* The vector forms of a scalar builtin. */
#define VECTORS_UNARY(name, T) FOR_SPLITS(SPLIT_UNARY, name, T)
#define VECTORS_BINARY(name, T, U) FOR_SPLITS(SPLIT_BINARY, name, T, U)

#define NEXTAFTER(T, Bits)                                               \
    BUILTIN T nextafter(T x, T y)                                        \
    {                                                                    \
        Bits next = as_##Bits(x) + ((x < y) == (x > 0) ? 1 : -1);        \
        T result = x == 0 ? copysign(as_##T((Bits)1), y) : as_##T(next); \
        return isunordered(x, y) ? x + y : x == y ? y : result;          \
    }                                                                    \
    VECTORS_BINARY(nextafter, T, T)

/* Unlike clamp, this keeps a NaN. */
static inline float limit(float x, float low, float high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}
