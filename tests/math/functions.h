/* The math builtins, their true values, and how far from those OpenCL lets them be. */
#pragma once

#include <mpfr.h>
#include <stdbool.h>
#include <stddef.h>

struct format {
    const char *name;
    int precision, max_exponent; /* the largest number is just under 2^(max_exponent + 1) */
};

enum { HALF, FLOAT, DOUBLE, FORMAT_COUNT };
extern const struct format formats[FORMAT_COUNT];

struct arguments {
    double x, y, z;
    int n;
};

enum {
    USES_Y = 1 << 0,
    USES_N = 1 << 1,
    IS_POWER = 1 << 2,   /* y or n is an exponent */
    ANY_ZERO = 1 << 3,   /* a zero may have either sign */
    ABSOLUTE = 1 << 4,   /* the unit of error is never less than that of 1 */
    FLOAT_ONLY = 1 << 5, /* half and double lack it */
};

struct operands {
    const struct format *format;
    mpfr_t x, y, z;
    int n;
    double y_sign; /* MPFR drops that of a NaN */
};

struct function {
    const char *name;
    const char *call; /* OpenCL C, which may use the arguments, and the variables `second` and `whole` */
    double bound;     /* in ULP, for float and double; 0 for an integer result */
    unsigned flags;
    void (*truth)(mpfr_ptr r, const struct operands *a);
};

extern const struct function functions[];
extern const size_t function_count;

double nearest_in(const struct format *format, double x);

/* Infinite if an integer, NaN, infinity or zero is wrong. */
double error_in_ulp(const struct function *f, const struct format *format, struct arguments args,
                    double result);

/* sweep.c: tries every float, and returns whether all were within the bound. */
bool can_sweep(const struct function *f);
bool sweep(const struct function *f);
