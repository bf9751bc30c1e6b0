/* Functions that work on exponents and mantissas. libclc's flush float subnormals, and its ldexp loses NaNs.
 */
#include "kernellib.h"

/* Three factors reach from any number to any other. Going down, the largest step comes last and gives
 * zero from any subnormal, so that a result is never rounded twice. */
#define LDEXP(T, Bits, bias, fraction_bits)                                                                 \
    static T power_of_two_##T(int n)                                                                        \
    {                                                                                                       \
        return as_##T((Bits)(n + bias) << fraction_bits);                                                   \
    }                                                                                                       \
    BUILTIN T ldexp(T x, int n)                                                                             \
    {                                                                                                       \
        n = clamp(n, 3 * (1 - bias), 3 * bias);                                                             \
        int last = clamp(n, 1 - bias, bias), middle = clamp(n - last, 1 - bias, bias);                      \
        return x * power_of_two_##T(n - last - middle) * power_of_two_##T(middle) * power_of_two_##T(last); \
    }

LDEXP(float, uint, 127, 23)
LDEXP(double, ulong, 1023, 52)

/* Of a positive number, which is mantissa * 2^(exponent - 150) with bit 23 of the mantissa set. */
static uint normalized_mantissa(float x, int *exponent)
{
    bool is_subnormal = x < FLT_MIN;
    uint bits = as_uint(is_subnormal ? x * 0x1p23f : x);
    *exponent = (int)(bits >> 23) - (is_subnormal ? 23 : 0);
    return (bits & 0x7fffff) | 0x800000;
}

/* |x| modulo |y|, exactly, and the low bits of the quotient. */
static float long_division(float x, float y, uint *quotient)
{
    x = fabs(x);
    y = fabs(y);
    *quotient = 0;
    if (!(x < INFINITY && y > 0))
        return NAN;
    if (x < y)
        return x;

    int x_exponent, y_exponent;
    uint rest = normalized_mantissa(x, &x_exponent), divisor = normalized_mantissa(y, &y_exponent);
    for (int steps = x_exponent - y_exponent; steps >= 0; steps--) {
        bool fits = rest >= divisor;
        *quotient = *quotient * 2 + fits;
        rest = (fits ? rest - divisor : rest) * 2;
    }
    return ldexp((float)(int)rest, y_exponent - 151);
}

BUILTIN float fmod(float x, float y)
{
    uint quotient;
    return copysign(long_division(x, y, &quotient), x);
}

static float nearest_remainder(float x, float y, int *signed_quotient)
{
    uint quotient;
    float rest = long_division(x, y, &quotient);
    bool rounds_up = rest * 2 > fabs(y) || (rest * 2 == fabs(y) && (quotient & 1));
    int low_bits = (quotient + rounds_up) & 127;

    rest = rounds_up ? rest - fabs(y) : rest;
    *signed_quotient = signbit(x) != signbit(y) ? -low_bits : low_bits;
    return signbit(x) ? -rest : rest;
}

BUILTIN float remainder(float x, float y)
{
    int quotient;
    return nearest_remainder(x, y, &quotient);
}

BUILTIN float hypot(float x, float y)
{
    float larger = fmax(fabs(x), fabs(y));
    float scale = larger > 0x1p60f ? 0x1p-70f : larger < 0x1p-60f ? 0x1p100f : 1.0f;
    x *= scale;
    y *= scale;
    return larger == INFINITY ? INFINITY : sqrt(mad(x, x, y * y)) / scale;
}

#define REMQUO_N(n, a, b, na, nb, space)                                     \
    BUILTIN float##n remquo(float##n v, float##n w, space int##n *quotient)  \
    {                                                                        \
        int##na first;                                                       \
        int##nb second;                                                      \
        v = (float##n)(remquo(v.a, w.a, &first), remquo(v.b, w.b, &second)); \
        *quotient = (int##n)(first, second);                                 \
        return v;                                                            \
    }

#define REMQUO(space)                                           \
    BUILTIN float remquo(float x, float y, space int *quotient) \
    {                                                           \
        int low_bits;                                           \
        float rest = nearest_remainder(x, y, &low_bits);        \
        *quotient = low_bits;                                   \
        return rest;                                            \
    }                                                           \
    FOR_SPLITS(REMQUO_N, space)

#define LDEXP_BY_SCALAR(n, T)                \
    BUILTIN T##n ldexp(T##n x, int exponent) \
    {                                        \
        return ldexp(x, (int##n)exponent);   \
    }

REMQUO(private)
REMQUO(global)
REMQUO(local)
VECTORS_BINARY(ldexp, float, int)
VECTORS_BINARY(ldexp, double, int)
FOR_VECTOR_SIZES(LDEXP_BY_SCALAR, float)
FOR_VECTOR_SIZES(LDEXP_BY_SCALAR, double)
VECTORS_BINARY(fmod, float, float)
VECTORS_BINARY(remainder, float, float)
VECTORS_BINARY(hypot, float, float)
