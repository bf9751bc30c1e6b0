/* The latency measurements. Their results are checked against the host's. */
#include "yardstick.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ITEMS = 4096, GROUP = 64, WARM_UP = 100, ROUND_TRIPS = 1000, BACK_TO_BACK = 10000 };

static void launch(cl_kernel kernel, size_t global)
{
    size_t local = GROUP;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), "launching");
}

/* Waits by a blocking read, and checks that every launch so far has run. */
static void expect_launches(cl_mem counter, cl_int expected)
{
    cl_int count;
    check(clEnqueueReadBuffer(queue, counter, CL_TRUE, 0, sizeof count, &count, 0, NULL, NULL), "reading");
    if (count != expected)
        die("%d of %d launches ran", count, expected);
}

/* Replies with microseconds per round trip and per back-to-back launch. */
void probe_empty(struct reply *r)
{
    static double trips[ROUND_TRIPS];
    cl_int status, zero = 0;
    cl_mem counter = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, &status);
    check(status, "creating a buffer");
    cl_kernel kernel =
        build_kernel("__kernel void tick(__global int *n) { if (get_global_id(0) == 0) ++*n; }", "", "tick");
    check(clSetKernelArg(kernel, 0, sizeof counter, &counter), "setting an argument");
    for (int i = -WARM_UP; i < ROUND_TRIPS; i++) {
        double start = now_ms();
        launch(kernel, GROUP);
        check(clFinish(queue), "finishing");
        if (i >= 0)
            trips[i] = now_ms() - start;
    }
    double start = now_ms();
    expect_launches(counter, WARM_UP + ROUND_TRIPS);
    double left_over = now_ms() - start; /* work that clFinish did not wait for */
    r->value[0] = 1000 * (median(trips, ROUND_TRIPS) + left_over / ROUND_TRIPS);
    start = now_ms();
    for (int i = 0; i < BACK_TO_BACK; i++)
        launch(kernel, GROUP);
    expect_launches(counter, WARM_UP + ROUND_TRIPS + BACK_TO_BACK);
    r->value[1] = 1000 * (now_ms() - start) / BACK_TO_BACK;
    clReleaseKernel(kernel);
    clReleaseMemObject(counter);
}

static float a[ITEMS], b[ITEMS], c[ITEMS];

/* Builds and runs a kernel of (a, b, c), and returns the time from source to finish. */
static double run_once(const char *source, const char *name)
{
    float *arrays[] = {a, b, c};
    cl_mem buffers[3];
    for (int i = 0; i < ITEMS; i++) {
        a[i] = (i % 97) / 64.0f;
        b[i] = (i % 31) / 16.0f;
        c[i] = NAN;
    }
    for (int i = 0; i < 3; i++) {
        cl_int status;
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof a, arrays[i], &status);
        check(status, "creating a buffer");
    }
    double start = now_ms();
    cl_kernel kernel = build_kernel(source, "", name);
    for (int i = 0; i < 3; i++)
        check(clSetKernelArg(kernel, i, sizeof buffers[i], &buffers[i]), "setting an argument");
    launch(kernel, ITEMS);
    check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof c, c, 0, NULL, NULL), "reading");
    return now_ms() - start;
}

/* The nonce is a constant in the code: stripping comments does not make two builds alike. */
void probe_build(struct reply *r, unsigned nonce)
{
    char source[1024];
    int bias = nonce % 4096;
    snprintf(source, sizeof source,
             "__kernel void weigh(__global const float *a, __global const float *b, __global float *c) {\n"
             "    __local float sum[%d];\n"
             "    int i = get_global_id(0), l = get_local_id(0);\n"
             "    float e = exp(a[i]) * sqrt(b[i]);\n"
             "    sum[l] = e;\n"
             "    for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {\n"
             "        barrier(CLK_LOCAL_MEM_FENCE);\n"
             "        if (l < s) sum[l] += sum[l + s];\n"
             "    }\n"
             "    barrier(CLK_LOCAL_MEM_FENCE);\n"
             "    c[i] = e / (sum[0] + %d.0f);\n"
             "}\n",
             GROUP, bias);
    r->value[0] = run_once(source, "weigh");
    for (int first = 0; first < ITEMS; first += GROUP) {
        double sum = bias;
        for (int i = first; i < first + GROUP; i++)
            sum += exp((double)a[i]) * sqrt((double)b[i]);
        for (int i = first; i < first + GROUP; i++) {
            double expected = exp((double)a[i]) * sqrt((double)b[i]) / sum;
            if (!(fabs(c[i] - expected) <= 1e-5 * expected))
                die("the build probe gave a wrong result");
        }
    }
}

/* Replies with the moment the result was read, and the peak resident size in MiB. */
void probe_vector_add(struct reply *r)
{
    run_once("__kernel void add(__global const float *a, __global const float *b, __global float *c) {\n"
             "    int i = get_global_id(0);\n"
             "    c[i] = a[i] + b[i];\n"
             "}\n",
             "add");
    r->ready_at = now_ms();
    for (int i = 0; i < ITEMS; i++)
        if (c[i] != a[i] + b[i])
            die("the vector add gave a wrong result");
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        die("cannot read the peak resident size");
    double kib = NAN;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (!strncmp(line, "VmHWM:", 6))
            kib = strtod(line + 6, NULL);
    fclose(status);
    r->value[0] = kib / 1024;
}
