/* Functions that libclc gets right but for some special values, which these supply. */
#include "kernellib.h"

/* clang-format off */
/* Defines `name` as an expression in x, in which libclc_NAME_T is libclc's own. */
#define REPAIR(T, name, mangled, ...) \
    T libclc_##name##_##T(T x) __asm("__libclc" mangled); \
    BUILTIN T name(T x) { return __VA_ARGS__; } \
    VECTORS_UNARY(name, T)

#define KEEP_ZERO(name, mangled) REPAIR(double, name, mangled, x == 0 ? x : libclc_##name##_double(x))

KEEP_ZERO(atan, "_Z4atand") KEEP_ZERO(atanpi, "_Z6atanpid") KEEP_ZERO(erf, "_Z3erfd")
KEEP_ZERO(expm1, "_Z5expm1d") KEEP_ZERO(sin, "_Z3sind") KEEP_ZERO(tan, "_Z3tand")

/* These two index a table with (int)|x|, which must not overflow. By 711 their results have. */
static double safe_magnitude(double x) { return fabs(x) < 711 ? fabs(x) : 711; }
REPAIR(double, sinh, "_Z4sinhd", x != x ? x : copysign(libclc_sinh_double(safe_magnitude(x)), x))
REPAIR(double, cosh, "_Z4coshd", x != x ? x : libclc_cosh_double(safe_magnitude(x)))

#define HALF_TURNS(T, letter) \
    static T nonzero_or_##T(T result, T sign) { return result == 0 ? copysign((T)0, sign) : result; } \
    REPAIR(T, sinpi, "_Z5sinpi" letter, nonzero_or_##T(libclc_sinpi_##T(x), x)) \
    REPAIR(T, cospi, "_Z5cospi" letter, nonzero_or_##T(libclc_cospi_##T(x), 1)) \
    REPAIR(T, tanpi, "_Z5tanpi" letter, nonzero_or_##T(libclc_tanpi_##T(x), rint(x / 2) == x / 2 ? x : -x))

HALF_TURNS(float, "f")
HALF_TURNS(double, "d")

/* Near zero and at infinity, lgamma is even to within rounding. */
REPAIR(float, lgamma, "_Z6lgammaf", libclc_lgamma_float(x > -0x1p-30f || x == -INFINITY ? fabs(x) : x))

#define SECOND_RESULTS(space, n, T, below_one) \
    BUILTIN T##n fract(T##n x, space T##n *whole) \
    { \
        T##n rest = x - floor(x); \
        *whole = floor(x); \
        return (x == 0) | isinf(x) ? copysign((T##n)0, x) : rest > below_one ? below_one : rest; \
    } \
    BUILTIN T##n lgamma_r(T##n x, space int##n *sign) \
    { \
        T##n below = floor(x), one = 1; \
        *sign = convert_int##n(x > 0 ? one : below == x ? 0 : rint(below / 2) == below / 2 ? one : -one); \
        return lgamma(x); \
    }
#define IN_EACH_SPACE(n, ...) FOR_WRITABLE_SPACES(SECOND_RESULTS, n, __VA_ARGS__)

FOR_ALL_SIZES(IN_EACH_SPACE, float, 0x1.fffffep-1f)
FOR_ALL_SIZES(IN_EACH_SPACE, double, 0x1.fffffffffffffp-1)
NEXTAFTER(float, uint)
NEXTAFTER(double, ulong)
/* clang-format on */
