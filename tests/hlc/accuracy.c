/* Our float builtins against the C library's double ones, within OpenCL's bounds.
 *
 * accuracy [STEP [FUNCTION]] tries every STEPth float; a step of 1 tries them all.
 */
#include "base/util.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double exact_powr(double x, double y)
{
    bool is_undefined =
        x < 0 || isnan(x) || isnan(y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    return is_undefined ? NAN : pow(fabs(x), y);
}

static double exact_rootn(double x, double n)
{
    if (fmod(n, 2) != 0)
        return copysign(pow(fabs(x), 1 / n), x);
    return n == 0 || x < 0 ? NAN : pow(fabs(x), 1 / n);
}

static double exact_quotient(double x, double y)
{
    int quotient = 0;
    return isnan(remquo(x, y, &quotient)) ? 0 : quotient % 8;
}

enum second { NO_SECOND, ANY_FLOAT, EXPONENT, INTEGER };

/*    name       ULP  y          the true value */
#define FUNCTIONS(X)                                \
    X(exp, 3, NO_SECOND, exp(x))                    \
    X(exp2, 3, NO_SECOND, exp2(x))                  \
    X(exp10, 3, NO_SECOND, exp10(x))                \
    X(log, 3, NO_SECOND, log(x))                    \
    X(log2, 3, NO_SECOND, log2(x))                  \
    X(log10, 3, NO_SECOND, log10(x))                \
    X(sin, 4, NO_SECOND, sin(x))                    \
    X(cos, 4, NO_SECOND, cos(x))                    \
    X(erfc, 16, NO_SECOND, erfc(x))                 \
    X(tgamma, 16, NO_SECOND, tgamma(x))             \
    X(pow, 16, EXPONENT, pow(x, y))                 \
    X(powr, 16, EXPONENT, exact_powr(x, y))         \
    X(pown, 16, INTEGER, pow(x, y))                 \
    X(rootn, 16, INTEGER, exact_rootn(x, y))        \
    X(ldexp, 0, INTEGER, (float)ldexp(x, (int)y))   \
    X(fmod, 0, ANY_FLOAT, fmod(x, y))               \
    X(remainder, 0, ANY_FLOAT, remainder(x, y))     \
    X(quotient, 0, ANY_FLOAT, exact_quotient(x, y)) \
    X(hypot, 4, ANY_FLOAT, hypot(x, y))

#define X(name, bound, second, truth)             \
    float our_##name(float x, float y);           \
    static double true_##name(double x, double y) \
    {                                             \
        return (void)y, (truth);                  \
    }
FUNCTIONS(X)
#undef X

static const struct function {
    const char *name;
    double bound;
    enum second second;
    float (*ours)(float x, float y);
    double (*truth)(double x, double y);
} functions[] = {
#define X(name, bound, second, truth) {#name, bound, second, our_##name, true_##name},
    FUNCTIONS(X)
#undef X
};

static const float specials[] = {
    0,        FLT_TRUE_MIN, FLT_MIN, 0.5F,        1 - 0x1p-24F, 1,       1 + 0x1p-23F, (float)M_PI_2,
    2,        2.5F,         3,       (float)M_PI, 0x1p24F - 1,  0x1p24F, 0x1p30F,      FLT_MAX,
    INFINITY, NAN};

struct worst {
    double error;
    float x, y;
};

static double error_in_ulp(float result, double truth)
{
    if (isnan(truth) || isnan(result))
        return isnan(truth) && isnan(result) ? 0 : INFINITY;
    if (!signbit(result) != !signbit(truth) || (truth == 0 && result != 0))
        return INFINITY;
    double unit = ldexp(1, MIN(MAX(ilogb(truth), -126), 127) - 23);
    return fabs(fmin(fabs((double)result), 0x1p128) - fmin(fabs(truth), 0x1p128)) / unit;
}

static void try_one(const struct function *f, float x, float y, struct worst *worst)
{
    if (f->second == INTEGER && !(fabsf(y) < 0x1p31F))
        return;
    y = f->second == INTEGER ? (float)(int)y : y;
    float result = f->ours(x, y);
    bool leaves_range = (f->ours == our_sin || f->ours == our_cos) && fabsf(result) > 1;
    double error = leaves_range ? INFINITY : error_in_ulp(result, f->truth(x, y));
    if (error > worst->error)
        *worst = (struct worst){error, x, y};
}

static float float_from(uint64_t bits)
{
    float x = 0;
    memcpy(&x, &(uint32_t){(uint32_t)bits}, sizeof x);
    return x;
}

/* Exponents are chosen so that the power is mostly within range. */
static float second_for(const struct function *f, float x, uint64_t random)
{
    double spread = (double)(int32_t)(random >> 32) * 0x1p-31;

    if (f->second == NO_SECOND || f->second == ANY_FLOAT)
        return random >> 31 & 1 ? float_from(random >> 32) : (float)(x * spread);
    float y = (float)(random >> 30 & 1 ? spread * 300 : spread * 155 / log2(fabs((double)x)));
    return random >> 31 & 1 ? y : rintf(y);
}

static bool check(const struct function *f, uint64_t step)
{
    struct worst worst = {0};
    uint64_t random = 1;

    for (size_t i = 0; i < 2 * COUNT_OF(specials); i++)
        for (size_t j = 0; j < 2 * COUNT_OF(specials); j++)
            try_one(f, i % 2 ? -specials[i / 2] : specials[i / 2], j % 2 ? -specials[j / 2] : specials[j / 2],
                    &worst);
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += step) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        try_one(f, float_from(bits), second_for(f, float_from(bits), random), &worst);
    }
    printf("%-10s %5.2f ULP of %2.0f allowed, at x = %a, y = %a\n", f->name, worst.error, f->bound, worst.x,
           worst.y);
    return worst.error <= f->bound;
}

int main(int argc, char **argv)
{
    uint64_t step = argc > 1 ? strtoull(argv[1], NULL, 10) : 20011;
    unsigned tried = 0, passed = 0;

    for (size_t i = 0; step && i < COUNT_OF(functions); i++) {
        if (argc > 2 && strcmp(argv[2], functions[i].name) != 0)
            continue;
        tried++;
        passed += check(&functions[i], step);
    }
    return tried && passed == tried ? 0 : 1;
}
