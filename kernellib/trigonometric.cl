/* Float sine and cosine. Each takes away the nearest of its own zeros, so that one polynomial, for the
 * sine between -pi/2 and pi/2, serves both. */
#include "kernellib.h"

#define PI_HIGH 0x1.921fb6p+1f
#define PI_MIDDLE -0x1.777a5cp-24f
#define PI_LOW -0x1.ee59dap-49f

/* Up to here, three floats hold enough of pi, and a float product finds the nearest zero. */
#define HUGE_ANGLE 0x1p17f

/* The bits of 1 / (2 pi), from the one that is worth 2^31. */
static constant uint turns_per_radian[] = {0,          0x28be60db, 0x9391054a, 0x7f09d5f4,
                                           0x7d4d3770, 0x36d8a566, 0x4f10e410, 0x7f9458ea};

/* An angle within a quarter turn of zero, and whether an odd number of half turns was taken away. */
typedef struct {
    float angle;
    uint sign;
} reduced;

/* Payne and Hanek's method: of the product with 1 / (2 pi), only 64 bits after the point matter. */
static reduced reduce_huge(float x, bool is_cosine)
{
    uint mantissa = (as_uint(x) & 0x7fffff) | 0x800000;
    uint first_bit = (as_uint(x) >> 23) - 150 + 32, shift = first_bit % 32;
    uint high = 0, low = 0, next = turns_per_radian[first_bit / 32 + 3];

#pragma nounroll
    for (int i = 2; i >= 0; i--) {
        uint word = turns_per_radian[first_bit / 32 + i], window = word << shift | next >> 1 >> (31 - shift);
        next = word;
        uint sum = high + mantissa * window;
        if (i == 0) {
            high = sum;
        } else {
            high = mul_hi(mantissa, window) + (sum < high);
            low = sum;
        }
    }
    high += is_cosine ? 1U << 30 : 0;
    float turns = (float)as_long(upsample(high, low) << 1);
    float angle = fma(turns, PI_HIGH * 0x1p-64f, turns * (PI_MIDDLE * 0x1p-64f));
    return (reduced){angle + (x - x), (high + (1U << 30)) & 0x80000000};
}

/* sin(x), or sin(x + pi/2), for x >= 0. */
static float shifted_sine(float x, bool is_cosine)
{
    float rounded = is_cosine ? mad(x, M_1_PI_F, 0.5f) + ROUNDER : fma(x, M_1_PI_F, ROUNDER);
    float half_turns = is_cosine ? rounded - ROUNDER - 0.5f : rounded - ROUNDER;
    float angle = fma(half_turns, -PI_LOW, fma(half_turns, -PI_MIDDLE, fma(half_turns, -PI_HIGH, x)));
    reduced r = {angle, as_uint(rounded) << 31};

    if (x > HUGE_ANGLE)
        r = reduce_huge(x, is_cosine);

    float square = r.angle * r.angle;
    float p = mad(square, 0x1.5ce4fap-19f, -0x1.9f612cp-13f);
    p = mad(square, p, 0x1.110e86p-7f);
    p = mad(square, p, -0x1.55554ap-3f);

    /* Rounding may take the minimax fit just past 1, where acos and the like would give NaN. */
    return as_float(as_uint(limit(fma(r.angle * square, p, r.angle), -1.0f, 1.0f)) ^ r.sign);
}

BUILTIN float sin(float x)
{
    return as_float(as_uint(shifted_sine(fabs(x), false)) ^ (as_uint(x) & 0x80000000));
}

BUILTIN float cos(float x)
{
    return shifted_sine(fabs(x), true);
}

#define SINCOS(space, T)                   \
    BUILTIN T sincos(T x, space T *cosine) \
    {                                      \
        *cosine = cos(x);                  \
        return sin(x);                     \
    }
#define SINCOS_IN_EACH_SPACE(n, T) FOR_WRITABLE_SPACES(SINCOS, T##n)

VECTORS_UNARY(sin, float)
VECTORS_UNARY(cos, float)
FOR_FLOAT_TYPES(SINCOS_IN_EACH_SPACE)
