/* Checked mode as an OpenCL program meets it. tests/cli/test_checked.py has the planted bugs. */
#include "fixture.h"

#include <sys/mman.h>
#include <unistd.h>

enum { COUNT = 64, SIZE = COUNT * sizeof(cl_int) };

static const char source[] = "kernel void fill(global int *p, int value)\n"
                             "{\n"
                             "    p[get_global_id(0)] = value;\n"
                             "}\n";

static cl_kernel new_fill(cl_int value)
{
    cl_kernel kernel = build_kernel(source, NULL, "fill");
    set_int(kernel, 1, value);
    return kernel;
}

static void expect_report(cl_kernel kernel, size_t count, const char *words)
{
    char report[1024] = "";
    int capture = memfd_create("stderr", 0), original = dup(STDERR_FILENO);
    if (capture < 0 || original < 0)
        abort();
    dup2(capture, STDERR_FILENO);
    cl_event event = NULL;
    cl_int queued = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, &event);
    cl_int waited = clWaitForEvents(1, &event);
    dup2(original, STDERR_FILENO);
    close(original);
    assert_true(pread(capture, report, sizeof report - 1, 0) > 0);
    close(capture);

    OK(queued);
    assert_int_equal(waited, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_true(status_of(event) < 0);
    OK(clReleaseEvent(event));
    if (!strstr(report, words) || !strstr(report, "<source>:3:") || !strstr(report, "] = value;"))
        fail_msg("expected \"%s\" at line 3, but got \"%s\"", words, report);
}

static void a_write_into_the_next_buffer_does_not_happen(void **state)
{
    cl_int values[2 * COUNT];
    cl_mem whole = new_buffer(sizeof values, NULL);
    cl_mem half =
        clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, SIZE}, NULL);
    cl_kernel kernel = new_fill(7);
    set_buffer(kernel, 0, half);
    launch(kernel, COUNT, 0); /* whose code needs no tests */
    expect_report(kernel, COUNT + 1, "at offset 256 of argument 'p', which has 256 bytes");
    read_buffer(whole, sizeof values, values);
    assert_int_equal(values[COUNT - 1], 7);
    assert_int_equal(values[COUNT], 0);

    /* The queue goes on. */
    set_int(kernel, 1, 8);
    launch(kernel, COUNT, 0);
    assert_int_equal(first_int(whole), 8);
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(half));
    OK(clReleaseMemObject(whole));
}

static void a_read_only_buffer_stays_as_it_was(void **state)
{
    cl_mem buffer =
        clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, SIZE, (cl_int[COUNT]){5}, NULL);
    cl_kernel kernel = new_fill(7);
    set_buffer(kernel, 0, buffer);
    expect_report(kernel, COUNT, "which is read-only");
    assert_int_equal(first_int(buffer), 5);
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(buffer));
}

static void shared_memory_has_bounds_and_a_lifetime(void **state)
{
    cl_int *block = clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE, 0);
    cl_kernel kernel = new_fill(7);
    OK(clSetKernelArgSVMPointer(kernel, 0, block + 1));
    expect_report(kernel, COUNT, "at offset 256 of argument 'p', which has 256 bytes");
    clSVMFree(context, block);
    expect_report(kernel, 1, "which has been freed");
    OK(clReleaseKernel(kernel));
}

int main(void)
{
    setenv("HALYARD_CHECK", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_into_the_next_buffer_does_not_happen),
        cmocka_unit_test(a_read_only_buffer_stays_as_it_was),
        cmocka_unit_test(shared_memory_has_bounds_and_a_lifetime),
    };
    return RUN_TESTS(tests);
}
