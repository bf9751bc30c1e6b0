/* Every math builtin of half, float and double, on the device, against MPFR.
 *
 * math_accuracy [SAMPLES [FUNCTION...]] tries the special values and that many random arguments.
 * math_accuracy --sweep [FUNCTION...] tries every float, for the functions that sweep.c lists.
 */
#include "functions.h"

#include "base/text.h"
#include "opencl/fixture.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

/* libclc's vector forms hold copies of its scalar ones, so replacing a scalar form does not replace them. */
enum { VECTOR_SIZE = 2 };

static size_t sample_count = 1000;
static char **chosen_names;
static uint64_t random_state;

static bool is_chosen(const struct function *f)
{
    for (char **name = chosen_names; *name; name++)
        if (strcmp(*name, f->name) == 0)
            return true;
    return !*chosen_names;
}

static bool applies(const struct function *f, const struct format *format)
{
    return is_chosen(f) && (format == &formats[FLOAT] || !(f->flags & FLOAT_ONLY));
}

static double uniform(double low, double high)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * (double)(random_state >> 11) * 0x1p-53;
}

static int below(int limit)
{
    return (int)uniform(0, limit);
}

static double with_exponent(int low, int high)
{
    double mantissa = uniform(1, 2);
    return ldexp(mantissa, low + below(high - low + 1));
}

/* Zeros, poles and the borders between methods lie at such numbers. */
static double close_to(const struct format *format, double x)
{
    double offset = with_exponent(-format->precision - 1, -2);
    return x * (1 + (below(2) ? offset : -offset));
}

static double random_magnitude(const struct format *format)
{
    int most = format->max_exponent, least = 2 - most - format->precision;

    switch (below(10)) {
    case 0:
    case 1: return with_exponent(least, most);
    case 2: return below(3) ? with_exponent(least, 4 - most) : with_exponent(most - 2, most);
    case 3: return with_exponent(-format->precision - 2, format->precision + 2);
    case 4: return close_to(format, below(2) ? 1 : below(80) * 0.5);
    case 5: return below(2) ? below(400) * 0.25 : rint(with_exponent(0, 24)) * M_PI_2;
    case 6: return uniform(0.9, 1.2) * most * (below(2) ? M_LN2 : below(2) ? 1 : M_LN2 / M_LN10);
    case 7: return uniform(0, 1);
    default: return with_exponent(-4, 7);
    }
}

static double random_number(const struct format *format)
{
    double magnitude = random_magnitude(format);
    return nearest_in(format, below(2) ? magnitude : -magnitude);
}

static struct arguments random_arguments(const struct function *f, const struct format *format)
{
    struct arguments a = {.x = random_number(format)};
    double reach = format->max_exponent + format->precision;
    double exponent = uniform(-reach, reach) / log2(fabs(a.x)); /* of a power that is in range */

    a.y = below(4) ? random_number(format) : nearest_in(format, a.x * uniform(-4, 4));
    a.z = below(2) ? random_number(format) : nearest_in(format, -a.x * a.y);
    a.n = (int)(below(2) ? uniform(-9, 9) : uniform(-2 * reach, 2 * reach));
    if (f->flags & IS_POWER && below(4)) {
        a.y = nearest_in(format, below(2) ? exponent : rint(exponent));
        a.n = fabs(exponent) < INT_MAX ? (int)exponent : a.n;
    }
    return a;
}

/* Every special value, in every pair; then the random ones. The caller frees them. */
static struct arguments *choose_arguments(const struct function *f, const struct format *format,
                                          size_t *count)
{
    static const int integers[] = {0, 1, -1, 2, -2, 3, -3, 1000, -1001, INT_MAX, INT_MIN};
    double unit = ldexp(2, -format->precision), normal = ldexp(2, -format->max_exponent);
    const double specials[] = {0,
                               normal * unit,
                               normal * (1 - unit),
                               normal,
                               0.5 - unit / 4,
                               0.5,
                               1 - unit / 2,
                               1,
                               1 + unit,
                               1.5,
                               2,
                               3,
                               1 / unit + 1,
                               2 / unit,
                               ldexp(2 - unit, format->max_exponent),
                               INFINITY,
                               NAN};
    size_t firsts = 2 * COUNT_OF(specials);
    size_t seconds = f->flags & USES_Y ? firsts : f->flags & USES_N ? COUNT_OF(integers) : 1;

    *count = round_up(firsts * seconds + sample_count, VECTOR_SIZE);
    struct arguments *all = calloc(*count, sizeof *all);
    assert_non_null(all);
    random_state = 1;
    for (size_t i = 0; i < *count; i++) {
        size_t x = i % firsts, y = i / firsts;
        all[i] = random_arguments(f, format);
        if (y < seconds) {
            all[i].x = x % 2 ? -specials[x / 2] : specials[x / 2];
            all[i].y = y % 2 ? -specials[y / 2] : specials[y / 2];
            all[i].n = integers[y % COUNT_OF(integers)];
        }
    }
    return all;
}

/* Arguments and results travel as double, which holds every type's. */
static cl_program build_all(const struct format *format, int size)
{
    static const char preamble[] =
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
        "typedef struct { double x, y, z; int n; } arguments;\n"
        "#define KERNEL(name, ...) kernel void test_##name(global arguments *a, global doubleN *result) {"
        "    a += get_global_id(0) * vec_step(T);"
        "    T x = GET(T, x), y = GET(T, y), z = GET(T, z), second;"
        "    intN n = GET(intN, n), whole;"
        "    result[get_global_id(0)] = convert_doubleN((__VA_ARGS__)); }\n";
    struct text source = {0};
    const char *suffix = size == 1 ? "" : "2";

    text_printf(&source, "#define T %s%s\n#define intN int%s\n#define doubleN double%s\n", format->name,
                suffix, suffix, suffix);
    text_printf(&source, "#define convert_doubleN convert_double%s\n", suffix);
    text_printf(&source, "#define GET(type, member) (type)(a[0].member%s)\n%s",
                size == 1 ? "" : ", a[1].member", preamble);
    for (size_t i = 0; i < function_count; i++)
        if (applies(&functions[i], format))
            text_printf(&source, "KERNEL(%s, %s)\n", functions[i].name, functions[i].call);

    cl_program program = new_program(text_string(&source));
    if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL) != CL_SUCCESS)
        fail_msg("%s", QUERY_STRING(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG));
    text_free(&source);
    return program;
}

/* The caller frees the results. */
static double *evaluate(cl_program program, const struct function *f, const struct arguments *all,
                        size_t count, size_t size)
{
    char name[64];
    (void)snprintf(name, sizeof name, "test_%s", f->name);
    cl_kernel kernel = new_kernel(program, name);
    cl_mem in = new_buffer(count * sizeof *all, all), out = new_buffer(count * sizeof(double), NULL);
    double *results = calloc(count, sizeof *results);

    assert_non_null(results);
    set_buffer(kernel, 0, in);
    set_buffer(kernel, 1, out);
    launch(kernel, count / size, 0);
    read_buffer(out, count * sizeof *results, results);
    OK(clReleaseMemObject(in));
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));
    return results;
}

static bool are_identical(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static bool check(const struct function *f, const struct format *format, cl_program scalar, cl_program vector)
{
    enum { MOST_SHOWN = 5 };
    size_t count = 0, failures = 0;
    struct arguments *all = choose_arguments(f, format, &count);
    double *results[] = {evaluate(scalar, f, all, count, 1), evaluate(vector, f, all, count, VECTOR_SIZE)};
    double bound = format == &formats[HALF] ? MIN(f->bound, 1) : f->bound,
           worst = 0; /* OpenCL allows 1 to 4 */

    for (size_t i = 0; i < count; i++)
        for (int form = 0; form < (are_identical(results[0][i], results[1][i]) ? 1 : 2); form++) {
            double error = error_in_ulp(f, format, all[i], results[form][i]);
            worst = fmax(worst, error);
            if (error > bound && failures++ < MOST_SHOWN)
                printf("  %s gives %a for x = %a, y = %a, z = %a, n = %d: %.3g ULP\n",
                       form ? "vector" : "scalar", results[form][i], all[i].x, all[i].y, all[i].z, all[i].n,
                       error);
        }
    printf("%-6s %-16s %5.2f ULP of %g allowed; %zu wrong\n", format->name, f->name, worst, bound, failures);
    free(all);
    free(results[0]);
    free(results[1]);
    return failures == 0;
}

static void samples_are_within_bounds(void **state)
{
    size_t tried = 0, passed = 0;

    (void)state;
    for (const struct format *format = formats; format < formats + FORMAT_COUNT; format++) {
        cl_program scalar = build_all(format, 1), vector = build_all(format, VECTOR_SIZE);
        for (size_t i = 0; i < function_count; i++)
            if (applies(&functions[i], format)) {
                tried++;
                passed += check(&functions[i], format, scalar, vector);
            }
        OK(clReleaseProgram(scalar));
        OK(clReleaseProgram(vector));
    }
    assert_true(tried > 0);
    assert_int_equal(passed, tried);
}

static void all_floats_are_within_bounds(void **state)
{
    size_t tried = 0, passed = 0;

    (void)state;
    for (size_t i = 0; i < function_count; i++)
        if (is_chosen(&functions[i]) && can_sweep(&functions[i])) {
            tried++;
            passed += sweep(&functions[i]);
        }
    assert_true(tried > 0);
    assert_int_equal(passed, tried);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest sampled[] = {cmocka_unit_test(samples_are_within_bounds)};
    const struct CMUnitTest swept[] = {cmocka_unit_test(all_floats_are_within_bounds)};

    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    chosen_names = argv + MIN(argc, 2);
    if (argc > 1 && strcmp(argv[1], "--sweep") == 0)
        return RUN_TESTS(swept);
    if (argc > 1)
        sample_count = strtoull(argv[1], NULL, 10);
    return RUN_TESTS(sampled);
}
