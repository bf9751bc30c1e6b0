#include "yardstick.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A round takes samples until it has MAX_SAMPLES or has used this much time. */
static const double ROUND_MS = 15;
static const cl_ulong MARK = 0xA5C3E1F00F1E3C5A;

cl_context context;
cl_command_queue queue;
static cl_device_id device;

static struct bench_case current;
static cl_kernel kernel;
static cl_mem buffers[MAX_ARGS];
static void *initial[MAX_ARGS];

void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS)
        die("%s: OpenCL error %d", what, status);
}

static void open_device(void)
{
    cl_platform_id platform;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "loading the platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "creating a context");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "creating a queue");
}

cl_kernel build_kernel(const char *source, const char *options, const char *name)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "creating a program");
    if (clBuildProgram(program, 1, &device, options, NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
        die("%s does not build:\n%s", name, log);
    }
    cl_kernel built = clCreateKernel(program, name, &status);
    check(status, "creating a kernel");
    clReleaseProgram(program);
    return built;
}

/* Buffers are reached by mapping, so that every runtime's caches end in the same state. */
static void *map(unsigned i, cl_map_flags flags)
{
    cl_int status;
    void *data = clEnqueueMapBuffer(queue, buffers[i], CL_TRUE, flags, 0, current.args[i].bytes, 0, NULL,
                                    NULL, &status);
    check(status, "mapping a buffer");
    return data;
}

static void unmap(unsigned i, void *data)
{
    check(clEnqueueUnmapMemObject(queue, buffers[i], data, 0, NULL, NULL), "unmapping a buffer");
    check(clFinish(queue), "unmapping a buffer");
}

static void restore(enum role role)
{
    for (unsigned i = 0; i < current.arg_count; i++)
        if (current.args[i].role == role) {
            void *data = map(i, CL_MAP_WRITE);
            memcpy(data, initial[i], current.args[i].bytes);
            unmap(i, data);
        }
}

/* Whether an INOUT buffer differs from its initial contents. */
static bool changed(unsigned i)
{
    void *data = map(i, CL_MAP_READ);
    bool differs = memcmp(data, initial[i], current.args[i].bytes);
    unmap(i, data);
    return differs;
}

/* Every sample proves that it ran: it ends with a blocking read of an output that it had to change. */
static double timed_launch(void)
{
    unsigned witness = 0;
    while (witness < current.arg_count && !is_output(&current.args[witness]))
        witness++;
    if (witness == current.arg_count || current.args[witness].bytes < sizeof MARK)
        die("%s needs a first output of at least %zu bytes", current.name, sizeof MARK);
    bool marked = current.args[witness].role == OUT;
    size_t tail = current.args[witness].bytes - sizeof MARK;
    cl_ulong seen;

    restore(INOUT);
    if (marked)
        check(clEnqueueWriteBuffer(queue, buffers[witness], CL_TRUE, tail, sizeof MARK, &MARK, 0, NULL, NULL),
              "marking");
    const size_t *local = current.local[0] ? current.local : NULL;
    double start = now_ms();
    for (cl_uint step = 0; step < current.launches; step++) {
        for (unsigned i = 0; i < current.arg_count; i++)
            if (current.args[i].role == STEP)
                check(clSetKernelArg(kernel, i, sizeof step, &step), "setting the step");
        check(clEnqueueNDRangeKernel(queue, kernel, current.dims, NULL, current.global, local, 0, NULL, NULL),
              "launching");
    }
    check(clEnqueueReadBuffer(queue, buffers[witness], CL_TRUE, tail, sizeof seen, &seen, 0, NULL, NULL),
          "reading");
    double elapsed = now_ms() - start;
    if (marked ? seen == MARK : !changed(witness))
        die("%s left its output untouched", current.name);
    return elapsed;
}

static void unload(void)
{
    for (unsigned i = 0; i < current.arg_count; i++) {
        if (buffers[i])
            clReleaseMemObject(buffers[i]);
        buffers[i] = NULL;
        free(initial[i]);
    }
    if (kernel)
        clReleaseKernel(kernel);
    free(current.source);
}

/* Returns the time to build the case and run it for the first time. */
static double load(const struct request *q)
{
    unload();
    case_read(&current, q->path);
    double start = now_ms();
    kernel = build_kernel(current.source, current.options, current.name);
    double build = now_ms() - start;
    for (unsigned i = 0; i < current.arg_count; i++) {
        const struct arg *a = &current.args[i];
        initial[i] = allocate(a->bytes);
        if (a->role == OUT)
            arg_poison(a, q->platform, initial[i]);
        else
            arg_fill(a, q->seed * MAX_ARGS + i, initial[i]);
        cl_int status;
        if (a->role == IN || is_output(a)) {
            buffers[i] = clCreateBuffer(context, a->role == IN ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE,
                                        a->bytes, NULL, &status);
            check(status, "creating a buffer");
            status = clSetKernelArg(kernel, i, sizeof buffers[i], &buffers[i]);
        } else {
            status = clSetKernelArg(kernel, i, a->bytes, a->role == SCRATCH ? NULL : initial[i]);
        }
        check(status, "setting an argument");
    }
    restore(IN);
    restore(OUT);
    return build + timed_launch();
}

static void run_round(struct reply *r)
{
    timed_launch(); /* wakes the threads and refills the caches after the pause */
    double start = now_ms();
    do
        r->value[r->count++] = timed_launch();
    while (r->count < MAX_SAMPLES && now_ms() - start < ROUND_MS);
}

static void send_outputs(void)
{
    for (unsigned i = 0; i < current.arg_count; i++)
        if (is_output(&current.args[i])) {
            void *data = map(i, CL_MAP_READ);
            transfer(WORKER_FD, data, current.args[i].bytes, true);
            unmap(i, data);
        }
}

int worker_main(void)
{
    open_device();
    for (struct request q; transfer(WORKER_FD, &q, sizeof q, false);) {
        struct reply r = {0};
        switch (q.op) {
        case OP_LOAD: r.value[0] = load(&q); break;
        case OP_ROUND: run_round(&r); break;
        case OP_CHECKED_LAUNCH:
            restore(OUT);
            timed_launch();
            break;
        case OP_EMPTY: probe_empty(&r); break;
        case OP_BUILD: probe_build(&r, q.seed); break;
        case OP_VECTOR_ADD: probe_vector_add(&r); break;
        }
        transfer(WORKER_FD, &r, sizeof r, true);
        if (q.op == OP_CHECKED_LAUNCH)
            send_outputs();
    }
    return 0;
}
