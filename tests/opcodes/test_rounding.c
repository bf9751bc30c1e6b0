/* Every rounding mode and every exception, against MPFR: sections 4.19 and 12.2. */
#include "check.h"

#include <inttypes.h>
#include <math.h>
#include <mpfr.h>
#include <stdio.h>
#include <string.h>

enum { CASES = 1500 };
enum { INVALID = 1, DIVIDE_BY_ZERO = 2, OVERFLOW = 4, UNDERFLOW = 8, INEXACT = 16 };

struct format {
    int bits, fraction_bits;
};

static const struct format formats[] = {{16, 10}, {32, 23}, {64, 52}};

static const struct {
    const char *name;
    mpfr_rnd_t mode;
} roundings[] = {{"near", MPFR_RNDN}, {"zero", MPFR_RNDZ}, {"up", MPFR_RNDU}, {"down", MPFR_RNDD}};

enum operation { ADD, SUB, MUL, DIV, SQRT, FMA, NARROW, FROM_INTEGER, OPERATION_COUNT };

static const struct {
    const char *name;
    unsigned sources;
} operations[] = {{"add", 2},  {"sub", 2}, {"mul", 2}, {"div", 2},
                  {"sqrt", 1}, {"fma", 3}, {"cvt", 1}, {"cvt", 1}};

struct outcome {
    uint64_t bits, exceptions;
};

static struct trial {
    uint64_t sources[CASES][4];
    struct outcome found[CASES], expected[CASES];
    struct format format, source_format;
    enum operation operation;
    unsigned rounding;
    bool flushes, detects;
    char opcode[64];
} trial;

static int bias_of(struct format f)
{
    return (1 << (f.bits - f.fraction_bits - 2)) - 1;
}

static uint64_t infinity_of(struct format f)
{
    return (uint64_t)(2 * bias_of(f) + 1) << f.fraction_bits;
}

static uint64_t size_of(struct format f, uint64_t bits)
{
    return bits & low_bits((unsigned)f.bits - 1);
}

static uint64_t quiet_bit(struct format f)
{
    return UINT64_C(1) << (f.fraction_bits - 1);
}

static double decode(struct format f, uint64_t bits)
{
    uint64_t size = size_of(f, bits), unit = 2 * quiet_bit(f);
    int field = (int)(size / unit);
    double value =
        ldexp((double)(size % unit + (field ? unit : 0)), MAX(field, 1) - bias_of(f) - f.fraction_bits);
    if (size >= infinity_of(f))
        value = size == infinity_of(f) ? INFINITY : NAN;
    return size == bits ? value : -value;
}

/* The format holds the value exactly. */
static uint64_t encode(struct format f, double value)
{
    uint64_t sign = (uint64_t)(signbit(value) != 0) << (f.bits - 1);
    if (!isfinite(value))
        return sign | infinity_of(f) | (isnan(value) ? quiet_bit(f) : 0);
    int exponent = value == 0 ? 1 - bias_of(f) : MAX(ilogb(value), 1 - bias_of(f));
    uint64_t units = (uint64_t)ldexp(fabs(value), f.fraction_bits - exponent);
    return sign | (((uint64_t)(exponent + bias_of(f) - 1) << f.fraction_bits) + units);
}

static uint64_t random_bits(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state ^ state >> 29;
}

/* Mostly with few bits set or clear, and exponents at the edges of the format or of its square. */
static uint64_t awkward_value(struct format f)
{
    int bias = bias_of(f),
        centres[] = {0,        0,          bias / 2,   bias,      bias,     bias + bias / 2,
                     2 * bias, bias - 127, bias + 127, bias - 15, bias + 15};
    int spread = random_bits() >> 8 & 1 ? 2 : f.fraction_bits + 3;
    int field = centres[(random_bits() >> 8) % COUNT_OF(centres)] +
                (int)((random_bits() >> 8) % (2U * spread + 1)) - spread;
    uint64_t one = UINT64_C(1) << (random_bits() >> 8) % f.fraction_bits;
    uint64_t fractions[] = {0,       0,          1,       one,           one - 1,
                            0 - one, UINT64_MAX, one | 1, random_bits(), random_bits()};
    uint64_t fraction = fractions[(random_bits() >> 8) % COUNT_OF(fractions)] & (2 * quiet_bit(f) - 1);
    uint64_t exponent = (uint64_t)MAX(MIN(field, 2 * bias + 1), 0) << f.fraction_bits;
    return (random_bits() >> 8 & 1) << (f.bits - 1) | exponent | fraction;
}

static int compute(mpfr_t result, mpfr_t x[3], mpfr_rnd_t mode)
{
    switch (trial.operation) {
    case ADD: return mpfr_add(result, x[0], x[1], mode);
    case SUB: return mpfr_sub(result, x[0], x[1], mode);
    case MUL: return mpfr_mul(result, x[0], x[1], mode);
    case DIV: return mpfr_div(result, x[0], x[1], mode);
    case SQRT: return mpfr_sqrt(result, x[0], mode);
    case FMA: return mpfr_fma(result, x[0], x[1], x[2], mode);
    default: return mpfr_set(result, x[0], mode);
    }
}

static struct outcome round_to_format(mpfr_t x[3])
{
    struct format f = trial.format;
    mpfr_rnd_t mode = roundings[trial.rounding].mode;
    mpfr_t result;
    mpfr_init2(result, f.fraction_bits + 1);
    mpfr_clear_flags();
    int error = compute(result, x, mode);
    mpfr_exp_t least = mpfr_get_emin(), most = mpfr_get_emax();
    mpfr_set_emin(2 - bias_of(f) - f.fraction_bits);
    mpfr_set_emax(bias_of(f) + 1);
    error = mpfr_subnormalize(result, mpfr_check_range(result, error, mode), mode);
    mpfr_set_emin(least);
    mpfr_set_emax(most);

    uint64_t exceptions =
        (error ? INEXACT : 0) | (mpfr_overflow_p() ? OVERFLOW : 0) | (mpfr_divby0_p() ? DIVIDE_BY_ZERO : 0);
    uint64_t bits = encode(f, mpfr_get_d(result, MPFR_RNDN)), size = size_of(f, bits);
    mpfr_clear(result);
    if (size < 2 * quiet_bit(f) && (error || (trial.flushes && size)))
        return (struct outcome){trial.flushes ? bits - size : bits, exceptions | UNDERFLOW};
    return (struct outcome){bits, exceptions};
}

static struct outcome expect(const uint64_t sources[])
{
    struct format f = trial.source_format;
    bool any_nan = false, any_signals = false;
    mpfr_t x[3];
    for (unsigned i = 0; i < 3; i++) {
        uint64_t size = size_of(f, sources[i]);
        mpfr_init2(x[i], 64);
        mpfr_set_d(x[i], decode(f, trial.flushes && size < 2 * quiet_bit(f) ? sources[i] - size : sources[i]),
                   MPFR_RNDN);
        bool is_nan = trial.operation != FROM_INTEGER && size > infinity_of(f);
        any_nan |= is_nan;
        any_signals |= is_nan && !(size & quiet_bit(f));
    }
    if (trial.operation == FROM_INTEGER)
        mpfr_set_si(x[0], (long)sources[0], MPFR_RNDN);
    struct outcome outcome = round_to_format(x);
    if (any_signals || (!any_nan && size_of(trial.format, outcome.bits) > infinity_of(trial.format)))
        outcome.exceptions |= INVALID;
    mpfr_clears(x[0], x[1], x[2], NULL);
    return outcome;
}

static void choose_cases(void)
{
    struct format f = trial.source_format;
    memset(trial.sources, 0, sizeof trial.sources);
    for (unsigned k = 0; k < CASES; k++) {
        uint64_t *sources = trial.sources[k];
        for (unsigned i = 0; i < operations[trial.operation].sources; i++)
            sources[i] = awkward_value(f);
        if (trial.operation == FROM_INTEGER)
            sources[0] = (uint64_t)(sign_extend(sources[0] << 12, 64) >> k % 64);
        if (trial.operation == FMA && k % 3 == 0) { /* nearly all of the product cancels */
            sources[2] = 0;
            sources[2] = (expect(sources).bits ^ UINT64_C(1) << (f.bits - 1)) ^ k % 2;
        }
        if (trial.operation <= DIV && k % 8 == 0)
            sources[1] = sources[0] ^ (sources[1] & (UINT64_C(1) << (f.bits - 1) | 1));
        trial.expected[k] = expect(sources);
    }
}

/* A NaN is quiet, and if any source is a NaN of the same format, it has the payload of one. */
static bool is_right_nan(const uint64_t sources[], uint64_t found)
{
    struct format f = trial.format;
    bool any_nan = false;
    for (unsigned i = 0; trial.operation < NARROW && i < 3; i++) {
        bool is_nan = size_of(f, sources[i]) > infinity_of(f);
        if (is_nan && size_of(f, found) == (size_of(f, sources[i]) | quiet_bit(f)))
            return true;
        any_nan |= is_nan;
    }
    return !any_nan && size_of(f, found) >= (infinity_of(f) | quiet_bit(f));
}

static unsigned check(const void *context, const char *where)
{
    (void)context;
    for (unsigned k = 0; k < CASES; k++) {
        struct outcome found = trial.found[k], expected = trial.expected[k];
        const uint64_t *x = trial.sources[k];
        found.bits &= low_bits((unsigned)trial.format.bits);
        bool is_nan = size_of(trial.format, expected.bits) > infinity_of(trial.format);
        if ((is_nan ? is_right_nan(x, found.bits) : found.bits == expected.bits) &&
            (!trial.detects || (uint32_t)found.exceptions == expected.exceptions))
            continue;
        print_error("%s (%s) of %#" PRIx64 " %#" PRIx64 " %#" PRIx64 " is %#" PRIx64
                    " with exceptions %#x, not %#" PRIx64 " with %#x\n",
                    trial.opcode, where, x[0], x[1], x[2], found.bits, (unsigned)found.exceptions,
                    expected.bits, (unsigned)expected.exceptions);
        return 1;
    }
    return 0;
}

static unsigned run_trial(void)
{
    int bits = trial.format.bits, source_bits = trial.source_format.bits;
    char to = bits == 64 ? 'd' : 's', from = source_bits == 64 ? 'd' : 's';
    snprintf(trial.opcode, sizeof trial.opcode, "%s%s_%s_f%d%s", operations[trial.operation].name,
             trial.flushes ? "_ftz" : "", roundings[trial.rounding].name, bits,
             trial.operation == NARROW         ? "_f64"
             : trial.operation == FROM_INTEGER ? "_s64"
                                               : "");
    struct text text = {0};
    text_printf(
        &text,
        "module &m:1:0:$full:$large:$default;\nprog kernel &k(kernarg_u64 %%in, kernarg_u64 %%out) {\n%s"
        "ld_kernarg_u64 $d8, [%%in]; ld_kernarg_u64 $d9, [%%out]; workitemabsid_u64 $d7, 0;\n"
        "mad_u64 $d8, $d7, 32, $d8; mad_u64 $d9, $d7, 16, $d9;\n",
        trial.detects ? "enabledetectexceptions 31;\n" : "");
    for (unsigned i = 0; i < 3; i++)
        text_printf(&text, "ld_global_u%d $%c%u, [$d8+%u];\n", MAX(source_bits, 32), from, i + 1, 8 * i);
    text_printf(&text, "%s $%c0", trial.opcode, to);
    for (unsigned i = 0; i < operations[trial.operation].sources; i++)
        text_printf(&text, ", $%c%u", from, i + 1);
    text_printf(&text, ";\nst_global_u%d $%c0, [$d9];\n%sret;\n};\n", MAX(bits, 32), to,
                trial.detects ? "getdetectexcept_u32 $s4; st_global_u32 $s4, [$d9+8];\n" : "");

    /* A wavefront has one set of flags, so each case then gets a group of its own. */
    return run_cases(&text, (struct cases){trial.opcode,
                                           CASES,
                                           trial.detects ? 1 : 50,
                                           {&trial, sizeof trial},
                                           trial.sources,
                                           trial.found,
                                           sizeof trial.found,
                                           check});
}

static void results_and_exceptions_are_those_of_ieee_754(void **state)
{
    (void)state;
    unsigned faults = 0, raised = 0;
    for (trial.operation = ADD; trial.operation < OPERATION_COUNT; trial.operation++)
        for (unsigned f = 0; f < COUNT_OF(formats) - (trial.operation == NARROW); f++)
            for (unsigned variant = 0; variant < (trial.operation == FROM_INTEGER ? 4U : 8U); variant++) {
                trial.format = formats[f];
                trial.source_format = formats[trial.operation >= NARROW ? 2 : f];
                trial.rounding = variant % 4;
                trial.flushes = variant / 4;
                choose_cases();
                for (unsigned k = 0; k < CASES; k++)
                    raised |= trial.expected[k].exceptions;
                for (unsigned detects = 0; detects < 2; detects++) {
                    trial.detects = detects;
                    faults += run_trial();
                }
            }
    mpfr_free_cache();
    assert_int_equal(raised, 31);
    assert_int_equal(faults, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(results_and_exceptions_are_those_of_ieee_754)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
