#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_ARGS = 16 };

/* case.c: a kernel, the description of its launch, its inputs and its check. */

enum type { CHAR, UCHAR, INT, UINT, FLOAT, DOUBLE };
enum role { IN, OUT, INOUT, SCALAR, STEP, SCRATCH };
enum pattern { ZERO, FILL, IOTA, RANDOM, OFFSETS, NEAR, SPARSE, DOMINANT };

struct arg {
    enum role role;
    enum type type;
    enum pattern pattern;
    size_t count, bytes;
    double param[3];
};

struct bench_case {
    char name[64], options[128];
    char *source;
    unsigned dims, launches, arg_count;
    size_t global[3], local[3];
    double tolerance, slack, outliers;
    struct arg args[MAX_ARGS];
};

void case_read(struct bench_case *c, const char *path);
void arg_fill(const struct arg *a, unsigned seed, void *data);
void arg_poison(const struct arg *a, int platform, void *data);
/* Outputs are the OUT and INOUT buffers, back to back in argument order. */
size_t case_output_bytes(const struct bench_case *c);
bool case_outputs_agree(const struct bench_case *c, const char *x, const char *y);

static inline bool is_output(const struct arg *a)
{
    return a->role == OUT || a->role == INOUT;
}

/* support.c */

_Noreturn void die(const char *format, ...);
void *allocate(size_t bytes);
double now_ms(void);
double median(double *values, int count);
