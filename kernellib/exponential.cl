/* Float exponentials, logarithms and powers, with no table and no branch. The polynomials are minimax
 * fits of the relative error. `fma` marks the steps that must be fused; `mad` may be either. */
#include "kernellib.h"

#define LOG2_E_HIGH 0x1.715476p+0f
#define LOG2_E_LOW 0x1.4ae0cp-26f

/* Rounds to n, and leaves in the low bits the sum of two biased exponents that make 2^n. */
#define EXPONENT_ROUNDER (ROUNDER + 254)

/* A number as the sum of two floats. */
typedef struct {
    float high, low;
} pair;

/* In two factors, which reach the subnormals and infinity. */
static float scale(float x, float rounded)
{
    uint half_way = as_uint(rounded) >> 1 << 23;
    return x * as_float(half_way) * as_float((as_uint(rounded) << 23) - half_way);
}

/* For |r| <= 1/2. */
static float exp2_near_zero(float r)
{
    float p = mad(r, 0x1.416d14p-13f, 0x1.5f09a6p-10f);
    p = mad(r, p, 0x1.3b2dep-7f);
    p = mad(r, p, 0x1.c6af7ap-5f);
    p = mad(r, p, 0x1.ebfbdcp-3f);
    p = mad(r, p, 0x1.62e43p-1f);
    return mad(r, p, 1.0f);
}

/* 2^(x * factor) */
static float exp2_of_product(float x, float factor_high, float factor_low)
{
    float rounded = fma(x, factor_high, EXPONENT_ROUNDER);
    float r = mad(x, factor_low, fma(x, factor_high, EXPONENT_ROUNDER - rounded));
    return scale(exp2_near_zero(r), rounded);
}

BUILTIN float exp(float x)
{
    return exp2_of_product(limit(x, -105.0f, 89.0f), LOG2_E_HIGH, LOG2_E_LOW);
}

BUILTIN float exp10(float x)
{
    return exp2_of_product(limit(x, -46.0f, 39.0f), 0x1.a934fp+1f, 0x1.2f346ep-24f);
}

BUILTIN float exp2(float x)
{
    x = limit(x, -151.0f, 129.0f);
    float rounded = x + EXPONENT_ROUNDER;
    return scale(exp2_near_zero(x + (EXPONENT_ROUNDER - rounded)), rounded);
}

/* A positive x is (1 + result) * 2^exponent, with 1 + result between sqrt(1/2) and sqrt(2). */
static float split_exponent(float x, float *exponent)
{
    bool is_subnormal = x < FLT_MIN;
    uint bits = as_uint(is_subnormal ? x * 0x1p23f : x);
    uint distance = bits - as_uint(M_SQRT1_2_F);

    *exponent = (float)(as_int(distance) >> 23) - (is_subnormal ? 23.0f : 0.0f);
    return as_float(bits - (distance & 0xff800000)) - 1.0f;
}

/* log(1 + f) */
static float log_near_one(float f)
{
    float p = mad(f, 0x1.65e20ap-4f, -0x1.250a66p-3f);
    p = mad(f, p, 0x1.318132p-3f);
    p = mad(f, p, -0x1.535b9cp-3f);
    p = mad(f, p, 0x1.98d31cp-3f);
    p = mad(f, p, -0x1.0004aap-2f);
    p = mad(f, p, 0x1.5556f2p-2f);
    p = mad(f, p, -0x1.fffffap-2f);
    return mad(f * f, p, f);
}

/* `usual` for a positive finite x; otherwise what every logarithm gives. */
static float or_special_log(float x, float usual)
{
    float result = x < INFINITY ? usual : x;
    result = x < 0 ? NAN : result;
    return x == 0 ? -INFINITY : result;
}

BUILTIN float log(float x)
{
    float exponent, f = split_exponent(x, &exponent);
    return or_special_log(x, fma(exponent, M_LN2_F, log_near_one(f)));
}

BUILTIN float log2(float x)
{
    float exponent, f = split_exponent(x, &exponent);
    return or_special_log(x, fma(log_near_one(f), LOG2_E_HIGH, exponent));
}

BUILTIN float log10(float x)
{
    float exponent, natural = log_near_one(split_exponent(x, &exponent));
    float low = mad(exponent, -0x1.ec10cp-27f, natural * -0x1.5b235ep-27f);
    return or_special_log(x, fma(exponent, 0x1.344136p-2f, fma(natural, 0x1.bcb7b2p-2f, low)));
}

/* To about 29 bits, from log(1 + f) = 2 atanh(s), where s = f / (2 + f). */
static pair exact_log2(float x)
{
    float exponent, f = split_exponent(x, &exponent);
    float s = f / (2.0f + f), square = s * s;
    float s_low = fma(-s, f, mad(-2.0f, s, f)) * mad(-0.5f, s, 0.5f);

    float head = s * (2 * LOG2_E_HIGH);
    float p = mad(square, mad(square, 0x1.b93f5ap-2f, 0x1.274c9ep-1f), 0x1.ec70d2p-1f);
    float tail = mad(s_low, 2 * LOG2_E_HIGH, fma(s, 2 * LOG2_E_HIGH, -head));
    tail = mad(s, mad(square, p, 2 * LOG2_E_LOW), tail);

    float sum = exponent + head;
    tail += exponent - sum + head;
    float high = sum + tail;
    return (pair){or_special_log(x, high), tail - (high - sum)};
}

/* With NaN for 0^0, infinity^0, 1^infinity and a negative x. */
static float power(float x, pair y)
{
    pair l = exact_log2(x);
    float product = y.high * l.high, high = limit(product, -160.0f, 160.0f);
    float low = mad(y.low, l.high, mad(y.high, l.low, fma(y.high, l.high, -product)));
    float rounded = high + EXPONENT_ROUNDER;
    return scale(exp2_near_zero(high + (EXPONENT_ROUNDER - rounded) + (high == product ? low : 0.0f)),
                 rounded);
}

BUILTIN float powr(float x, float y)
{
    return power(x, (pair){y, 0.0f});
}

BUILTIN float pow(float x, float y)
{
    float result = powr(fabs(x), y);
    bool is_whole = rint(y) == y, is_odd = is_whole & (rint(y * 0.5f) != y * 0.5f);

    result = (y == 0) | (x == 1) | ((x == -1) & is_whole) ? 1.0f : result;
    result = is_odd ? copysign(result, x) : result;
    result = (x < 0) & (x > -INFINITY) & !is_whole ? NAN : result;
    return y == 2 ? x * x : result; /* the usual constant exponent, which leaves nothing else */
}

static pair exact_float(int n)
{
    float head = (float)(n & ~255), tail = (float)(n & 255), high = head + tail;
    return (pair){high, tail - (high - head)};
}

BUILTIN float pown(float x, int n)
{
    float result = power(fabs(x), exact_float(n));
    result = n == 0 ? 1.0f : n == 2 ? x * x : result;
    return n & 1 ? copysign(result, x) : result;
}

BUILTIN float rootn(float x, int n)
{
    float reciprocal = 1.0f / (float)n;
    float result = power(fabs(x), (pair){reciprocal, fma(-reciprocal, (float)n, 1.0f) * reciprocal});
    return n & 1 ? copysign(result, x) : (n == 0) | (x < 0) ? NAN : result;
}

VECTORS_UNARY(exp, float)
VECTORS_UNARY(exp2, float)
VECTORS_UNARY(exp10, float)
VECTORS_UNARY(log, float)
VECTORS_UNARY(log2, float)
VECTORS_UNARY(log10, float)
VECTORS_BINARY(pow, float, float)
VECTORS_BINARY(powr, float, float)
VECTORS_BINARY(pown, float, int)
VECTORS_BINARY(rootn, float, int)
