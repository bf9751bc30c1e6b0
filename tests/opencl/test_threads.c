/* Host threads that share a context, a queue, a program and a buffer, and make and drop objects of their own.
 */
#include "fixture.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 6, ROUNDS = 60, ITEMS = 96 };

static const char source[] = "kernel void count(global int *total, global int *own)"
                             "{ atomic_inc(total); own[get_global_id(0)] = get_local_size(0); }";

static cl_program program;
static cl_mem total;
static cl_command_queue shared_queue;
static atomic_int faults; /* cmocka's assertions are for the main thread alone */

/* The group's size changes, so that threads also meet while code is generated. */
static void launch_and_check(cl_kernel kernel, cl_command_queue to, size_t group)
{
    int *own = clSVMAlloc(context, 0, ITEMS * sizeof *own, 0), last = 0;
    cl_mem view = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, ITEMS * sizeof *own, own, NULL);
    cl_event done;
    if (clSetKernelArg(kernel, 1, sizeof view, &view) ||
        clEnqueueNDRangeKernel(to, kernel, 1, NULL, (size_t[]){ITEMS}, &group, 0, NULL, &done) ||
        clEnqueueReadBuffer(shared_queue, view, CL_TRUE, (ITEMS - 1) * sizeof last, sizeof last, &last, 1,
                            &done, NULL) ||
        clReleaseEvent(done) || clReleaseMemObject(view) ||
        clEnqueueSVMFree(to, 1, (void **)&own, NULL, NULL, 0, NULL, NULL) || last != (int)group)
        faults++;
}

static void *work(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
        cl_kernel kernel = clCreateKernel(program, "count", NULL);
        faults += clRetainMemObject(total) || clSetKernelArg(kernel, 0, sizeof total, &total);
        launch_and_check(kernel, round % 2 ? own : shared_queue, (size_t)1 << round % 5);
        faults += clReleaseMemObject(total) || clReleaseKernel(kernel) || clFinish(own) ||
                  clReleaseCommandQueue(own);
    }
    return NULL;
}

static void share_a_queue(cl_command_queue_properties properties)
{
    pthread_t threads[THREADS];
    program = new_program(source);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    total = new_buffer(sizeof(cl_int), NULL);
    shared_queue = new_queue(properties);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    OK(clFinish(shared_queue));
    assert_int_equal(faults, 0);
    assert_int_equal(first_int(total), THREADS * ROUNDS * ITEMS);
    assert_int_equal(QUERY(cl_uint, clGetMemObjectInfo, total, CL_MEM_REFERENCE_COUNT), 1);
    OK(clReleaseCommandQueue(shared_queue));
    OK(clReleaseMemObject(total));
    OK(clReleaseProgram(program));
}

static void threads_share_an_ordered_queue(void **state)
{
    share_a_queue(0);
}

static void threads_share_an_out_of_order_queue(void **state)
{
    share_a_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_an_ordered_queue),
        cmocka_unit_test(threads_share_an_out_of_order_queue),
    };
    return RUN_TESTS(tests);
}
