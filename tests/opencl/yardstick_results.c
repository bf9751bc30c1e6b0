/* yardstick_results CASE...: each benchmark case must give the interpreter's results on the chosen device. */
#include "case.h"
#include "fixture.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_mem set_argument(cl_kernel kernel, cl_uint index, const struct arg *arg, int poison)
{
    cl_mem buffer = NULL;
    void *contents = allocate(arg->bytes);
    if (arg->role == OUT)
        arg_poison(arg, poison, contents);
    else
        arg_fill(arg, index + 1, contents);
    if (arg->role == IN || is_output(arg))
        set_buffer(kernel, index, buffer = new_buffer(arg->bytes, contents));
    else
        OK(clSetKernelArg(kernel, index, arg->bytes, arg->role == SCRATCH ? NULL : contents));
    free(contents);
    return buffer;
}

/* An output that is left unwritten differs between runs with a different `poison`. */
static void run_case(const struct bench_case *c, int poison, char *outputs)
{
    cl_kernel kernel = build_kernel(c->source, c->options, c->name);
    cl_mem buffers[MAX_ARGS] = {0};
    for (cl_uint i = 0; i < c->arg_count; i++)
        buffers[i] = set_argument(kernel, i, &c->args[i], poison);
    for (cl_uint step = 0; step < c->launches; step++) {
        for (cl_uint i = 0; i < c->arg_count; i++)
            if (c->args[i].role == STEP)
                set_int(kernel, i, (cl_int)step);
        OK(clEnqueueNDRangeKernel(queue, kernel, c->dims, NULL, c->global, c->local[0] ? c->local : NULL, 0,
                                  NULL, NULL));
    }
    for (cl_uint i = 0; i < c->arg_count; i++) {
        if (is_output(&c->args[i])) {
            read_buffer(buffers[i], c->args[i].bytes, outputs);
            outputs += c->args[i].bytes;
        }
        if (buffers[i])
            OK(clReleaseMemObject(buffers[i]));
    }
    OK(clReleaseKernel(kernel));
}

struct comparison {
    struct bench_case c;
    char *expected; /* shared with the interpreter's process */
};

/* The device is chosen once in a process, so the interpreter gets its own, before this one calls OpenCL. */
static void interpret(const struct comparison *comparisons, int count)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        setenv("HALYARD_DEVICE", "interp", 1);
        fixture_open(NULL);
        for (int i = 0; i < count; i++)
            run_case(&comparisons[i].c, 0, comparisons[i].expected);
        _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
        die("the interpreter failed");
}

static bool has_doubles(const struct bench_case *c)
{
    for (unsigned i = 0; i < c->arg_count; i++)
        if (c->args[i].type == DOUBLE)
            return true;
    return false;
}

static void results_agree(void **state)
{
    const struct comparison *comparison = *state;
    if (has_doubles(&comparison->c) &&
        !QUERY(cl_device_fp_config, clGetDeviceInfo, device, CL_DEVICE_DOUBLE_FP_CONFIG)) {
        print_message("skipped: the device has no doubles\n");
        skip();
    }
    char *outputs = allocate(case_output_bytes(&comparison->c));
    run_case(&comparison->c, 1, outputs);
    assert_true(case_outputs_agree(&comparison->c, outputs, comparison->expected));
    free(outputs);
}

int main(int argc, char **argv)
{
    enum { MAX_CASES = 100 };
    static struct comparison comparisons[MAX_CASES];
    static struct CMUnitTest tests[MAX_CASES];
    int count = argc - 1;
    if (count < 1 || count > MAX_CASES)
        die("usage: yardstick_results CASE...");
    for (int i = 0; i < count; i++) {
        struct comparison *comparison = &comparisons[i];
        case_read(&comparison->c, argv[i + 1]);
        comparison->expected = mmap(NULL, case_output_bytes(&comparison->c), PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (comparison->expected == MAP_FAILED)
            die("out of memory");
        tests[i] = (struct CMUnitTest){comparison->c.name, results_agree, .initial_state = comparison};
    }
    interpret(comparisons, count);
    return _cmocka_run_group_tests("yardstick", tests, count, fixture_open, fixture_close);
}
