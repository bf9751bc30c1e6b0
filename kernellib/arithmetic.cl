/* Builtins that are an instruction or two, where libclc has a longer form or none. */
#include "kernellib.h"

/* clang-format off */
#define SCALAR_BOUNDS(n, T) \
    BUILTIN T##n clamp(T##n x, T low, T high) { return clamp(x, (T##n)low, (T##n)high); }

#define SCALAR_EDGES(n, T) \
    BUILTIN T##n smoothstep(T low, T high, T##n x) { return smoothstep((T##n)low, (T##n)high, x); }

#define INTEGER(n, T) \
    BUILTIN T##n clamp(T##n x, T##n low, T##n high) { return min(max(x, low), high); } \
    BUILTIN T##n mad_hi(T##n a, T##n b, T##n c) { return mul_hi(a, b) + c; }

/* OpenCL leaves the result open if an operand has more than 24 bits. */
#define INTEGER_24(n, T) \
    BUILTIN T##n mul24(T##n a, T##n b) { return as_##T##n(as_uint##n(a) * as_uint##n(b)); } \
    BUILTIN T##n mad24(T##n a, T##n b, T##n c) { return as_##T##n(as_uint##n(mul24(a, b)) + as_uint##n(c)); }

#define HIGH_PRODUCT(T, opcode) \
    T high_product_##T(T a, T b) PURE_INSTRUCTION(opcode); \
    BUILTIN T mul_hi(T a, T b) { return high_product_##T(a, b); } \
    VECTORS_BINARY(mul_hi, T, T)

#define FLOATING(n, T) \
    BUILTIN T##n sqrt(T##n x) { return __builtin_elementwise_sqrt(x); } \
    BUILTIN T##n fmin(T##n a, T##n b) { return __builtin_elementwise_min(a, b); } \
    BUILTIN T##n fmax(T##n a, T##n b) { return __builtin_elementwise_max(a, b); } \
    BUILTIN T##n clamp(T##n x, T##n low, T##n high) { return fmin(fmax(x, low), high); }

#define ALIAS(n, name, meaning) BUILTIN float##n name(float##n x) { return meaning; }
#define ALIAS_2(n, name, meaning) BUILTIN float##n name(float##n x, float##n y) { return meaning; }

/* The native and half forms may be less exact, but nothing less exact would be much faster. */
#define RELAXED(name, meaning) \
    FOR_ALL_SIZES(ALIAS, native_##name, meaning) FOR_ALL_SIZES(ALIAS, half_##name, meaning)
#define RELAXED_2(name, meaning) \
    FOR_ALL_SIZES(ALIAS_2, native_##name, meaning) FOR_ALL_SIZES(ALIAS_2, half_##name, meaning)

#define FAST_NORMALIZE(T) \
    BUILTIN T fast_normalize(T p) { float square = dot(p, p); return square == 0 ? p : p * rsqrt(square); }

FOR_INTEGER_TYPES(INTEGER)
FOR_FLOAT_TYPES(FLOATING)
FOR_ALL_SIZES(INTEGER_24, int)
FOR_ALL_SIZES(INTEGER_24, uint)
HIGH_PRODUCT(long, "mulhi_s64")
HIGH_PRODUCT(ulong, "mulhi_u64")

FOR_VECTOR_SIZES(SCALAR_BOUNDS, char) FOR_VECTOR_SIZES(SCALAR_BOUNDS, uchar)
FOR_VECTOR_SIZES(SCALAR_BOUNDS, short) FOR_VECTOR_SIZES(SCALAR_BOUNDS, ushort)
FOR_VECTOR_SIZES(SCALAR_BOUNDS, int) FOR_VECTOR_SIZES(SCALAR_BOUNDS, uint)
FOR_VECTOR_SIZES(SCALAR_BOUNDS, long) FOR_VECTOR_SIZES(SCALAR_BOUNDS, ulong)
FOR_VECTOR_SIZES(SCALAR_BOUNDS, float) FOR_VECTOR_SIZES(SCALAR_BOUNDS, double)
FOR_VECTOR_SIZES(SCALAR_EDGES, float) FOR_VECTOR_SIZES(SCALAR_EDGES, double)

float reciprocal_root(float x) PURE_INSTRUCTION("nrsqrt_f32");
BUILTIN float rsqrt(float x) { return reciprocal_root(x); }
VECTORS_UNARY(rsqrt, float)

FAST_NORMALIZE(float) FAST_NORMALIZE(float2) FAST_NORMALIZE(float3) FAST_NORMALIZE(float4)

RELAXED(sin, sin(x)) RELAXED(cos, cos(x)) RELAXED(tan, sin(x) / cos(x))
RELAXED(exp, exp(x)) RELAXED(exp2, exp2(x)) RELAXED(exp10, exp10(x))
RELAXED(log, log(x)) RELAXED(log2, log2(x)) RELAXED(log10, log10(x))
RELAXED(sqrt, sqrt(x)) RELAXED(rsqrt, rsqrt(x)) RELAXED(recip, 1.0f / x)
RELAXED_2(divide, x / y) RELAXED_2(powr, powr(x, y))
    /* clang-format on */
