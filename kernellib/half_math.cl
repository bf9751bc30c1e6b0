/* The math, common, geometric and relational builtins of half. Nearly all compute in float, whose 24 bits
 * are enough that rounding twice does an exact function no harm. */
#include "kernellib.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

/* clang-format off */
#define WIDE(n, x) convert_float##n(x)

#define UNARY(n, name) \
    BUILTIN half##n name(half##n x) { return convert_half##n(name(WIDE(n, x))); }
#define BINARY(n, name) \
    BUILTIN half##n name(half##n x, half##n y) { return convert_half##n(name(WIDE(n, x), WIDE(n, y))); }
#define TERNARY(n, name) \
    BUILTIN half##n name(half##n x, half##n y, half##n z) \
    { return convert_half##n(name(WIDE(n, x), WIDE(n, y), WIDE(n, z))); }
#define WITH_INTEGER(n, name) \
    BUILTIN half##n name(half##n x, int##n k) { return convert_half##n(name(WIDE(n, x), k)); }

#define THROUGH_FLOAT(n, ...) \
    UNARY(n, acos) UNARY(n, acosh) UNARY(n, acospi) UNARY(n, asin) UNARY(n, asinh) UNARY(n, asinpi) \
    UNARY(n, atan) UNARY(n, atanh) UNARY(n, atanpi) UNARY(n, cbrt) UNARY(n, ceil) UNARY(n, cos) \
    UNARY(n, cosh) UNARY(n, cospi) UNARY(n, degrees) UNARY(n, erf) UNARY(n, erfc) UNARY(n, exp) \
    UNARY(n, exp2) UNARY(n, exp10) UNARY(n, expm1) UNARY(n, floor) UNARY(n, lgamma) UNARY(n, log) \
    UNARY(n, log2) UNARY(n, log10) UNARY(n, log1p) UNARY(n, logb) UNARY(n, radians) UNARY(n, rint) \
    UNARY(n, round) UNARY(n, rsqrt) UNARY(n, sign) UNARY(n, sin) UNARY(n, sinh) UNARY(n, sinpi) \
    UNARY(n, sqrt) UNARY(n, tan) UNARY(n, tanh) UNARY(n, tanpi) UNARY(n, tgamma) UNARY(n, trunc) \
    BINARY(n, atan2) BINARY(n, atan2pi) BINARY(n, fdim) BINARY(n, fmax) BINARY(n, fmin) BINARY(n, fmod) \
    BINARY(n, hypot) BINARY(n, max) BINARY(n, maxmag) BINARY(n, min) BINARY(n, minmag) BINARY(n, pow) \
    BINARY(n, powr) BINARY(n, remainder) BINARY(n, step) \
    TERNARY(n, clamp) TERNARY(n, mad) TERNARY(n, mix) TERNARY(n, smoothstep) \
    WITH_INTEGER(n, ldexp) WITH_INTEGER(n, pown) WITH_INTEGER(n, rootn) \
    BUILTIN int##n ilogb(half##n x) { return ilogb(WIDE(n, x)); }

#define DIRECT(n, ...) \
    BUILTIN half##n fabs(half##n x) { return __builtin_elementwise_abs(x); } \
    BUILTIN half##n copysign(half##n x, half##n y) { return __builtin_elementwise_copysign(x, y); } \
    BUILTIN half##n fma(half##n x, half##n y, half##n z) { return __builtin_elementwise_fma(x, y, z); } \
    BUILTIN half##n nan(ushort##n code) { return as_half##n((ushort##n)(code | (ushort)0x7e00)); }

#define SCALAR_OPERANDS(n, ...) \
    BUILTIN half##n fmax(half##n x, half y) { return fmax(x, (half##n)y); } \
    BUILTIN half##n fmin(half##n x, half y) { return fmin(x, (half##n)y); } \
    BUILTIN half##n max(half##n x, half y) { return max(x, (half##n)y); } \
    BUILTIN half##n min(half##n x, half y) { return min(x, (half##n)y); } \
    BUILTIN half##n ldexp(half##n x, int k) { return ldexp(x, (int##n)k); } \
    BUILTIN half##n clamp(half##n x, half low, half high) { return clamp(x, (half##n)low, (half##n)high); } \
    BUILTIN half##n mix(half##n x, half##n y, half a) { return mix(x, y, (half##n)a); } \
    BUILTIN half##n step(half edge, half##n x) { return step((half##n)edge, x); } \
    BUILTIN half##n smoothstep(half low, half high, half##n x) \
    { return smoothstep((half##n)low, (half##n)high, x); }

/* The second result has type T, and in the float form type Wide. */
#define SECOND_RESULT(n, space, name, T, Wide, ...) \
    BUILTIN half##n name(half##n x, space T##n *second) \
    { \
        Wide##n wide; \
        float##n first = name(WIDE(n, x), &wide); \
        *second = convert_##T##n(wide); \
        return convert_half##n(__VA_ARGS__); \
    }

#define TWO_RESULTS(space, n) \
    SECOND_RESULT(n, space, fract, half, float, first > 0x1.ffcp-1f ? 0x1.ffcp-1f : first) \
    SECOND_RESULT(n, space, modf, half, float, first) \
    SECOND_RESULT(n, space, sincos, half, float, first) \
    SECOND_RESULT(n, space, frexp, int, int, first) \
    SECOND_RESULT(n, space, lgamma_r, int, int, first) \
    BUILTIN half##n remquo(half##n x, half##n y, space int##n *quotient) \
    { return convert_half##n(remquo(WIDE(n, x), WIDE(n, y), quotient)); }
#define IN_EACH_SPACE(n, ...) FOR_WRITABLE_SPACES(TWO_RESULTS, n)

#define GEOMETRIC(n) \
    UNARY(n, normalize) \
    BUILTIN half dot(half##n p, half##n q) { return dot(WIDE(n, p), WIDE(n, q)); } \
    BUILTIN half distance(half##n p, half##n q) { return distance(WIDE(n, p), WIDE(n, q)); } \
    BUILTIN half length(half##n p) { return length(WIDE(n, p)); }

/* A comparison gives an int for scalars, and shorts for vectors. */
#define RELATIONAL(n, Truth) \
    BUILTIN Truth##n isequal(half##n x, half##n y) { return x == y; } \
    BUILTIN Truth##n isnotequal(half##n x, half##n y) { return x != y; } \
    BUILTIN Truth##n isgreater(half##n x, half##n y) { return x > y; } \
    BUILTIN Truth##n isgreaterequal(half##n x, half##n y) { return x >= y; } \
    BUILTIN Truth##n isless(half##n x, half##n y) { return x < y; } \
    BUILTIN Truth##n islessequal(half##n x, half##n y) { return x <= y; } \
    BUILTIN Truth##n islessgreater(half##n x, half##n y) { return (x < y) | (x > y); } \
    BUILTIN Truth##n isordered(half##n x, half##n y) { return (x == x) & (y == y); } \
    BUILTIN Truth##n isunordered(half##n x, half##n y) { return (x != x) | (y != y); } \
    BUILTIN Truth##n isnan(half##n x) { return x != x; } \
    BUILTIN Truth##n isinf(half##n x) { return fabs(x) > HALF_MAX; } \
    BUILTIN Truth##n isfinite(half##n x) { return fabs(x) <= HALF_MAX; } \
    BUILTIN Truth##n isnormal(half##n x) { return (fabs(x) >= HALF_MIN) & isfinite(x); } \
    BUILTIN Truth##n signbit(half##n x) { return as_short##n(x) < (short)0; }

FOR_ALL_SIZES(THROUGH_FLOAT, )
FOR_ALL_SIZES(DIRECT, )
FOR_VECTOR_SIZES(SCALAR_OPERANDS, )
FOR_ALL_SIZES(IN_EACH_SPACE, )
GEOMETRIC() GEOMETRIC(2) GEOMETRIC(3) GEOMETRIC(4)
BINARY(3, cross) BINARY(4, cross)
RELATIONAL(, int)
FOR_VECTOR_SIZES(RELATIONAL, short)
NEXTAFTER(half, ushort)
/* clang-format on */
