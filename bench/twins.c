/* Times the examples' tensor kernels against twins that are indexed by hand, and the product against
 * OpenBLAS. Run from the project's root. */
#include "case.h"

#include <halyard/device.h>
#include <halyard/tensor.h>

#include <dlfcn.h>
#include <math.h>

enum { ROUNDS = 41, LAUNCHES = 2 };

/* One problem, and the two kernels for it. Matrices are n x n. */
struct pair {
    const char *name, *example;
    int n, tile_width, tile_height, block_width, block_height;
    bool is_product;
};

static const struct pair pairs[] = {
    {"transpose", "examples/10_transpose.cl", 2000, 16, 16, 16, 16, false},
    {"product", "examples/11_matrix_product.cl", 1024, 64, 128, 16, 32, true},
};

static void finish(hy_context context)
{
    if (hy_report(hy_synchronize(context)))
        exit(1);
}

static void launch(hy_context context, const struct pair *p, hy_function kernel, bool is_twin,
                   hy_host_buffer_float a, hy_host_buffer_float b, hy_host_buffer_float out)
{
    int n = p->n;
    hy_let grid = hy_grid((n + p->tile_width - 1) / p->tile_width, (n + p->tile_height - 1) / p->tile_height);
    hy_let block = hy_block(p->block_width, p->block_height);
    hy_tensor(float) ta = hy_tensor_of(a, n, n), tb = hy_tensor_of(b, n, n), tout = hy_tensor_of(out, n, n);

    if (p->is_product && is_twin)
        hy_launch(context, kernel, grid, block, a, b, out, n, n, n);
    else if (p->is_product)
        hy_launch(context, kernel, grid, block, ta, tb, tout);
    else if (is_twin)
        hy_launch(context, kernel, grid, block, a, out, n, n);
    else
        hy_launch(context, kernel, grid, block, ta, tout);
    finish(context);
}

typedef void sgemm(int order, int a_form, int b_form, int m, int n, int k, float alpha, const float *a,
                   int a_pitch, const float *b, int b_pitch, float beta, float *c, int c_pitch);

/* At its best: Debian's release does not know recent processors, and would use its oldest code on them.
 * Its idle threads must not spin while ours work. NULL if it is not installed. */
static sgemm *load_openblas(void)
{
    unsetenv("OPENBLAS_L2_SIZE");
#ifdef __x86_64__
    setenv("OPENBLAS_CORETYPE", __builtin_cpu_supports("avx512vl") ? "SkylakeX" : "Haswell", 1);
#endif
    setenv("OPENBLAS_THREAD_TIMEOUT", "18", 1);
    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    return library ? (sgemm *)dlsym(library, "cblas_sgemm") : NULL;
}

static void compare_with_openblas(hy_context context, const struct pair *p, hy_function kernel,
                                  hy_host_buffer_float a, hy_host_buffer_float b, hy_host_buffer_float out,
                                  hy_host_buffer_float expected)
{
    enum { ROW_MAJOR = 101, AS_IT_IS = 111 };
    sgemm *multiply = load_openblas();
    if (!multiply) {
        puts("OpenBLAS is not installed");
        return;
    }
    int n = p->n;
    double times[2][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (int is_blas = 0; is_blas < 2; is_blas++)
            for (int is_warm = 0; is_warm < 2; is_warm++) {
                double start = now_ms();
                if (is_blas)
                    multiply(ROW_MAJOR, AS_IT_IS, AS_IT_IS, n, n, n, 1, hy_buffer_address(a), n,
                             hy_buffer_address(b), n, 0, hy_buffer_address(expected), n);
                else
                    launch(context, p, kernel, false, a, b, out);
                times[is_blas][round] = now_ms() - start;
            }
    for (size_t i = 0; i < (size_t)n * n; i++)
        if (!(fabsf(hy_item(out, i) - hy_item(expected, i)) < 1e-3F))
            die("OpenBLAS disagrees at element %zu", i);
    double ours = median(times[0], ROUNDS), theirs = median(times[1], ROUNDS);
    printf("%-10s %5d %11.3f %11.3f %6.2f  (against OpenBLAS)\n", p->name, n, ours, theirs, ours / theirs);
}

static void compare(hy_context context, const struct pair *p)
{
    size_t length = (size_t)p->n * p->n;
    hy_shared(hy_function) tensors = hy_compile(context, p->example, p->name);
    hy_shared(hy_function) twin = hy_compile(context, "bench/twins.cl", p->name);
    hy_host_buffer(float) a = hy_host_buffer_new(context, float, length);
    hy_host_buffer(float) b = hy_host_buffer_new(context, float, length);
    hy_host_buffer(float) out = hy_host_buffer_new(context, float, length);
    hy_host_buffer(float) expected = hy_host_buffer_new(context, float, length);
    finish(context);

    struct arg input = {IN, FLOAT, RANDOM, length, length * sizeof(float), {-1, 1}};
    arg_fill(&input, 1, hy_buffer_address(a));
    arg_fill(&input, 2, hy_buffer_address(b));
    launch(context, p, tensors, false, a, b, out);
    launch(context, p, twin, true, a, b, expected);
    for (size_t i = 0; i < length; i++)
        if (hy_item(out, i) != hy_item(expected, i))
            die("%s: the two kernels disagree at element %zu", p->name, i);

    /* Both write one buffer, since its pages can matter more than the code. They swap places each round. */
    double times[2][ROUNDS], ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < 2; turn++) {
            bool is_twin = (round + turn) % 2;
            double start = now_ms();
            for (int i = 0; i < LAUNCHES; i++)
                launch(context, p, is_twin ? twin : tensors, is_twin, a, b, out);
            times[is_twin][round] = (now_ms() - start) / LAUNCHES;
        }
        ratios[round] = times[0][round] / times[1][round];
    }
    printf("%-10s %5d %11.3f %11.3f %6.2f\n", p->name, p->n, median(times[0], ROUNDS),
           median(times[1], ROUNDS), median(ratios, ROUNDS));
    if (p->is_product)
        compare_with_openblas(context, p, tensors, a, b, out, expected);
}

int main(void)
{
    hy_shared(hy_context) context = hy_open(NULL);

    printf("%-10s %5s %11s %11s %6s\n", "kernel", "n", "tensors ms", "by hand ms", "ratio");
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        compare(context, &pairs[i]);
    return 0;
}
