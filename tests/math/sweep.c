/* Tries every float. The C library's double functions, which have 29 bits to spare, find the argument with
 * the largest error, and MPFR then measures that one. */
#include "functions.h"

#include "opencl/fixture.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { BATCH = 1 << 16, RUN = 1 << 8 };

static double reciprocal_root(double x)
{
    return 1 / sqrt(x);
}

/* The fraction of a turn that 2^exponent radians leave over, in 128 bits. */
static __uint128_t turns_in_power_of_two(int exponent)
{
    MPFR_DECL_INIT(turns, 320);
    __uint128_t bits = 0;

    mpfr_const_pi(turns, MPFR_RNDN);
    mpfr_ui_div(turns, 1, turns, MPFR_RNDN);
    mpfr_mul_2si(turns, turns, exponent - 1, MPFR_RNDN);
    for (int i = 0; i < 4; i++) {
        mpfr_frac(turns, turns, MPFR_RNDN);
        mpfr_mul_2si(turns, turns, 32, MPFR_RNDN);
        bits = bits << 32 | mpfr_get_ui(turns, MPFR_RNDZ);
    }
    return bits;
}

/* sin(x + quarters * pi/2) for a large positive float, which the C library is slow to reduce. */
static double large_sine(double x, unsigned quarters)
{
    static __uint128_t turns_in_unit[FLT_MAX_EXP + 1];
    int exponent = 0;
    uint32_t mantissa = (uint32_t)(frexp(x, &exponent) * 0x1p24);

    if (!turns_in_unit[exponent])
        turns_in_unit[exponent] = turns_in_power_of_two(exponent - 24);
    uint64_t turns = (uint64_t)(mantissa * turns_in_unit[exponent] >> 64) + ((uint64_t)quarters << 62);
    double result = sin((double)(int64_t)(turns << 1) * (M_PI * 0x1p-64));
    return (turns + (1ULL << 62)) >> 63 ? -result : result;
}

static double sine(double x)
{
    return x > 0x1p24 && isfinite(x) ? large_sine(x, 0) : sin(x);
}

static double cosine(double x)
{
    return x > 0x1p24 && isfinite(x) ? large_sine(x, 1) : cos(x);
}

/* The next term is 2^-40 of the first, and leaving it out saves a minute. */
static double gamma_function(double x)
{
    return fabs(x) < 0x1p-40 ? 1 / x : tgamma(x);
}

/* Those that kernellib computes. One that is odd or even works on |x|, so positive arguments tell all. */
static const struct swept {
    const char *name;
    double (*reference)(double x);
    bool is_symmetric;
} swept[] = {
    {"exp", exp, false},
    {"exp2", exp2, false},
    {"exp10", exp10, false},
    {"log", log, false},
    {"log2", log2, false},
    {"log10", log10, false},
    {"sin", sine, true},
    {"cos", cosine, true},
    {"rsqrt", reciprocal_root, false},
    {"erfc", erfc, false},
    {"tgamma", gamma_function, false},
};

struct worst {
    double error;
    float x, result;
};

static const struct swept *find(const struct function *f)
{
    for (size_t i = 0; i < COUNT_OF(swept); i++)
        if (strcmp(swept[i].name, f->name) == 0)
            return &swept[i];
    return NULL;
}

bool can_sweep(const struct function *f)
{
    return find(f) != NULL;
}

static float float_from(uint32_t bits)
{
    float x = 0;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static double rough_error(float result, double truth)
{
    if (isnan(truth) || isnan(result))
        return isnan(truth) && isnan(result) ? 0 : INFINITY;
    if (!signbit(result) != !signbit(truth))
        return INFINITY;

    double magnitude = MIN(fabs(truth), 0x1p128), binade = MIN(MAX(magnitude, 0x1p-126), 0x1p127);
    uint64_t bits = 0;
    memcpy(&bits, &binade, sizeof bits);
    bits = (2 * 1023 + 23 - (bits >> 52)) << 52;
    double per_unit = 0;
    memcpy(&per_unit, &bits, sizeof per_unit);
    return fabs(MIN(fabs((double)result), 0x1p128) - magnitude) * per_unit;
}

/* Where a whole run has one result, as where the function overflows or is flat, the error is largest at an
 * end. */
static void check_run(const struct swept *s, uint32_t first, const uint32_t *results, struct worst *worst)
{
    bool is_flat = memcmp(results, results + 1, (RUN - 1) * sizeof *results) == 0;

    for (uint32_t i = 0; i < RUN; i += is_flat ? RUN - 1 : 1) {
        float x = float_from(first + i), result = float_from(results[i]);
        double error = rough_error(result, s->reference(x));
        if (error > worst->error)
            *worst = (struct worst){error, x, result};
    }
}

bool sweep(const struct function *f)
{
    static uint32_t results[BATCH];
    const struct swept *s = find(f);
    struct worst worst = {.error = -1};
    char options[64];

    (void)snprintf(options, sizeof options, "-DFUNCTION=%s", f->name);
    cl_kernel kernel = build_kernel("kernel void k(global float *results, uint first) {"
                                    "    uint i = get_global_id(0);"
                                    "    float result = FUNCTION(as_float(first + i));"
                                    "    results[i] = isnan(result) ? NAN : result; }",
                                    options, "k");
    cl_mem out = new_buffer(sizeof results, NULL);
    set_buffer(kernel, 0, out);
    for (uint64_t first = 0; first < 1ULL << (s->is_symmetric ? 31 : 32); first += BATCH) {
        set_int(kernel, 1, (cl_int)first);
        launch(kernel, BATCH, 0);
        read_buffer(out, sizeof results, results);
        for (uint32_t i = 0; i < BATCH; i += RUN)
            check_run(s, (uint32_t)first + i, results + i, &worst);
    }
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));

    double error = error_in_ulp(f, &formats[FLOAT], (struct arguments){.x = worst.x}, worst.result);
    printf("%-8s %6.3f ULP (MPFR: %6.3f) of %g allowed, at %a; %s floats\n", f->name, worst.error, error,
           f->bound, worst.x, s->is_symmetric ? "all positive" : "all");
    return fmax(error, worst.error) <= f->bound;
}
