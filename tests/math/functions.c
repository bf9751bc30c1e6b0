#include "functions.h"

#include "base/util.h"

#include <limits.h>
#include <math.h>

#define NEAR MPFR_RNDN
enum { TRUE_PRECISION = 120 };

const struct format formats[FORMAT_COUNT] = {{"half", 11, 15}, {"float", 24, 127}, {"double", 53, 1023}};

/* The exponent of the last place of numbers from 2^exponent up. */
static int last_place(const struct format *format, long exponent)
{
    return (int)MIN(MAX(exponent, 1 - format->max_exponent), format->max_exponent) - format->precision + 1;
}

double nearest_in(const struct format *format, double x)
{
    if (!isfinite(x) || x == 0)
        return x;
    int place = last_place(format, ilogb(x));
    x = ldexp(rint(ldexp(x, -place)), place);
    return x != 0 && ilogb(x) > format->max_exponent ? x * INFINITY : x;
}

static double plain(mpfr_srcptr x)
{
    return mpfr_get_d(x, NEAR);
}

static double true_nextafter(const struct format *format, double x, double y)
{
    if (isunordered(x, y) || x == y)
        return isnan(x) ? x : y;
    double inside = nextafter(x, y),
           step = ldexp(1, last_place(format, inside == 0 ? INT_MIN : ilogb(inside)));
    if (isinf(x))
        return copysign(ldexp(2 - ldexp(2, -format->precision), format->max_exponent), x);
    double next = nearest_in(format, x < y ? x + step : x - step);
    return next == 0 ? copysign(0, x) : next;
}

static void true_fract(mpfr_ptr r, const struct operands *a)
{
    double x = plain(a->x), below_one = 1 - ldexp(1, -a->format->precision);

    mpfr_sub_d(r, a->x, floor(x), NEAR);
    if (x == 0 || isinf(x))
        mpfr_set_d(r, copysign(0, x), NEAR);
    else if (mpfr_cmp_d(r, below_one) > 0)
        mpfr_set_d(r, below_one, NEAR);
}

/* OpenCL gives the quotient's sign and its low seven bits. */
static double true_quotient(mpfr_ptr scratch, const struct operands *a)
{
    long quotient = 0;
    mpfr_remquo(scratch, &quotient, a->x, a->y, NEAR);
    return mpfr_nan_p(scratch) ? 0 : (double)(quotient % 128);
}

static double true_gamma_sign(double x)
{
    if (x == 0 || (x < 0 && rint(x) == x))
        return 0;
    return x < 0 && fmod(floor(x), 2) != 0 ? -1 : 1;
}

static double true_ilogb(double x)
{
    return x == 0 ? INT_MIN : isfinite(x) ? ilogb(x) : INT_MAX;
}

static double true_exponent(double x)
{
    return x != 0 && isfinite(x) ? ilogb(x) + 1 : 0;
}

#define X_ plain(a->x)
#define Y_ plain(a->y)
#define EXACT(value) mpfr_set_d(r, value, NEAR)
#define ONE(X, name, bound) X(name, #name "(x)", bound, 0, mpfr_##name(r, a->x, NEAR))
#define TWO(X, name, bound, flags, truth) \
    X(name, #name "(x, y)", bound, USES_Y | (flags), mpfr_##truth(r, a->x, a->y, NEAR))
#define SAME(X, name) X(name, #name "(x)", 0.5, 0, EXACT(name(X_)))
#define ROUGH(X, name, truth) \
    X(half_##name, "half_" #name "(x)", 8192, FLOAT_ONLY, mpfr_##truth(r, a->x, NEAR))
#define RSQRT (X_ == 0 ? EXACT(1 / X_) : mpfr_rec_sqrt(r, a->x, NEAR))
#define POWR (isunordered(X_, Y_) ? EXACT(NAN) : mpfr_powr(r, a->x, a->y, NEAR))

/* clang-format off */
/*    name, call, bound, flags, what sets r to the true value */
#define FUNCTIONS(X) \
    X(add, "x + y", 0.5, USES_Y, mpfr_add(r, a->x, a->y, NEAR)) \
    X(subtract, "x - y", 0.5, USES_Y, mpfr_sub(r, a->x, a->y, NEAR)) \
    X(multiply, "x * y", 0.5, USES_Y, mpfr_mul(r, a->x, a->y, NEAR)) \
    X(divide, "x / y", 0.5, USES_Y, mpfr_div(r, a->x, a->y, NEAR)) \
    X(fma, "fma(x, y, z)", 0.5, USES_Y, mpfr_fma(r, a->x, a->y, a->z, NEAR)) \
    ONE(X, acos, 4) ONE(X, acosh, 4) ONE(X, acospi, 5) ONE(X, asin, 4) ONE(X, asinh, 4) ONE(X, asinpi, 5) \
    ONE(X, atan, 5) ONE(X, atanh, 5) ONE(X, atanpi, 5) ONE(X, cbrt, 2) ONE(X, cos, 4) ONE(X, cosh, 4) \
    ONE(X, cospi, 4) ONE(X, erf, 16) ONE(X, erfc, 16) ONE(X, exp, 3) ONE(X, exp2, 3) ONE(X, exp10, 3) \
    ONE(X, expm1, 3) ONE(X, log, 3) ONE(X, log2, 3) ONE(X, log10, 3) ONE(X, log1p, 2) ONE(X, sin, 4) \
    ONE(X, sinh, 4) ONE(X, sinpi, 4) ONE(X, sqrt, 0.5) ONE(X, tan, 5) ONE(X, tanh, 5) ONE(X, tanpi, 6) \
    SAME(X, ceil) SAME(X, fabs) SAME(X, floor) SAME(X, logb) SAME(X, rint) SAME(X, round) SAME(X, trunc) \
    TWO(X, atan2, 6, 0, atan2) TWO(X, atan2pi, 6, 0, atan2pi) X(copysign, "copysign(x, y)", 0.5, USES_Y, EXACT(copysign(X_, a->y_sign))) \
    TWO(X, fdim, 0.5, 0, dim) TWO(X, fmax, 0.5, ANY_ZERO, max) TWO(X, fmin, 0.5, ANY_ZERO, min) \
    TWO(X, fmod, 0.5, 0, fmod) TWO(X, hypot, 4, 0, hypot) TWO(X, pow, 16, IS_POWER, pow) \
    TWO(X, remainder, 0.5, 0, remainder) \
    X(powr, "powr(x, y)", 16, USES_Y | IS_POWER, POWR) \
    X(pown, "pown(x, n)", 16, USES_N | IS_POWER, mpfr_pow_si(r, a->x, a->n, NEAR)) \
    X(rootn, "rootn(x, n)", 16, USES_N, mpfr_rootn_si(r, a->x, a->n, NEAR)) \
    X(ldexp, "ldexp(x, n)", 0.5, USES_N, mpfr_mul_2si(r, a->x, a->n, NEAR)) \
    X(rsqrt, "rsqrt(x)", 2, 0, RSQRT) \
    X(tgamma, "tgamma(x)", 16, 0, mpfr_gamma(r, a->x, NEAR)) \
    X(degrees, "degrees(x)", 2, 0, (mpfr_const_pi(r, NEAR), mpfr_div(r, a->x, r, NEAR), mpfr_mul_ui(r, r, 180, NEAR))) \
    X(radians, "radians(x)", 2, 0, (mpfr_const_pi(r, NEAR), mpfr_mul(r, a->x, r, NEAR), mpfr_div_ui(r, r, 180, NEAR))) \
    X(ilogb, "ilogb(x)", 0, 0, EXACT(true_ilogb(X_))) \
    X(maxmag, "maxmag(x, y)", 0.5, USES_Y | ANY_ZERO, EXACT(fmaxmag(X_, Y_))) \
    X(minmag, "minmag(x, y)", 0.5, USES_Y | ANY_ZERO, EXACT(fminmag(X_, Y_))) \
    X(nextafter, "nextafter(x, y)", 0.5, USES_Y, EXACT(true_nextafter(a->format, X_, Y_))) \
    X(fract, "fract(x, &second)", 0.5, 0, true_fract(r, a)) \
    X(fract_floor, "fract(x, &second), second", 0.5, 0, EXACT(floor(X_))) \
    X(frexp, "frexp(x, &whole)", 0.5, 0, EXACT(frexp(X_, &(int){0}))) \
    X(frexp_exponent, "frexp(x, &whole), whole", 0, 0, EXACT(true_exponent(X_))) \
    X(modf, "modf(x, &second)", 0.5, 0, EXACT(modf(X_, &(double){0}))) \
    X(modf_whole, "modf(x, &second), second", 0.5, 0, EXACT(trunc(X_))) \
    X(remquo, "remquo(x, y, &whole)", 0.5, USES_Y, mpfr_remainder(r, a->x, a->y, NEAR)) \
    X(remquo_quotient, "remquo(x, y, &whole), whole % 128", 0, USES_Y, EXACT(true_quotient(r, a))) \
    X(sincos, "sincos(x, &second)", 4, 0, mpfr_sin(r, a->x, NEAR)) \
    X(sincos_cosine, "sincos(x, &second), second", 4, 0, mpfr_cos(r, a->x, NEAR)) \
    /* OpenCL sets no bound for lgamma. */ \
    X(lgamma, "lgamma(x)", 16, ABSOLUTE, mpfr_lgamma(r, &(int){0}, a->x, NEAR)) \
    X(lgamma_r, "lgamma_r(x, &whole)", 16, ABSOLUTE, mpfr_lgamma(r, &(int){0}, a->x, NEAR)) \
    X(lgamma_sign, "lgamma_r(x, &whole), isfinite(convert_doubleN(x)) ? convert_doubleN(whole) : 0", 0, 0, \
      EXACT(isfinite(X_) ? true_gamma_sign(X_) : 0)) \
    ROUGH(X, cos, cos) ROUGH(X, exp, exp) ROUGH(X, exp2, exp2) ROUGH(X, exp10, exp10) ROUGH(X, log, log) \
    ROUGH(X, log2, log2) ROUGH(X, log10, log10) ROUGH(X, sin, sin) ROUGH(X, sqrt, sqrt) ROUGH(X, tan, tan) \
    X(half_divide, "half_divide(x, y)", 8192, FLOAT_ONLY | USES_Y, mpfr_div(r, a->x, a->y, NEAR)) \
    X(half_powr, "half_powr(x, y)", 8192, FLOAT_ONLY | USES_Y | IS_POWER, POWR) \
    X(half_recip, "half_recip(x)", 8192, FLOAT_ONLY, mpfr_ui_div(r, 1, a->x, NEAR)) \
    X(half_rsqrt, "half_rsqrt(x)", 8192, FLOAT_ONLY, RSQRT)

#define X(name, call, bound, flags, truth) \
    static void set_##name(mpfr_ptr r, const struct operands *a) { truth; }
FUNCTIONS(X)
#undef X

#define X(name, call, bound, flags, truth) {#name, call, bound, flags, set_##name},
const struct function functions[] = {FUNCTIONS(X)};
#undef X
/* clang-format on */

const size_t function_count = COUNT_OF(functions);

/* An overflow counts as the first power of two that is out of range. */
static void saturate(mpfr_ptr x, const struct format *format)
{
    if (mpfr_inf_p(x) || (mpfr_regular_p(x) && mpfr_get_exp(x) > format->max_exponent + 1))
        mpfr_set_si_2exp(x, mpfr_sgn(x), format->max_exponent + 1, NEAR);
}

static double distance(const struct function *f, const struct format *format, mpfr_ptr truth, double result)
{
    MPFR_DECL_INIT(difference, TRUE_PRECISION);

    if (!mpfr_regular_p(truth) || isnan(result) || f->bound == 0) {
        double special = plain(truth);
        bool has_sign = f->flags & ANY_ZERO || !signbit(result) == !signbit(special);
        return (isnan(special) ? isnan(result) : result == special && has_sign) ? 0 : INFINITY;
    }
    mpfr_set_d(difference, result, NEAR);
    saturate(difference, format);
    saturate(truth, format);
    mpfr_sub(difference, difference, truth, NEAR);

    long exponent = mpfr_get_exp(truth) - 1;
    mpfr_div_2si(difference, difference,
                 last_place(format, f->flags & ABSOLUTE ? MAX(exponent, 0) : exponent), NEAR);
    return fabs(plain(difference));
}

double error_in_ulp(const struct function *f, const struct format *format, struct arguments args,
                    double result)
{
    MPFR_DECL_INIT(truth, TRUE_PRECISION);
    struct operands a = {.format = format, .n = args.n, .y_sign = copysign(1, args.y)};

    mpfr_inits2(formats[DOUBLE].precision, a.x, a.y, a.z, NULL);
    mpfr_set_d(a.x, args.x, NEAR);
    mpfr_set_d(a.y, args.y, NEAR);
    mpfr_set_d(a.z, args.z, NEAR);
    f->truth(truth, &a);
    mpfr_clears(a.x, a.y, a.z, NULL);
    return distance(f, format, truth, result);
}
