/* One OpenCL context over the two devices that HALYARD_DEVICE names. */
#include "base/file.h"
#include "opencl/fixture.h"

enum { N = 256, HALF = N / 2 * sizeof(cl_int) };

static cl_device_id devices[2];
static cl_command_queue queues[2];
static cl_program program;

static int set_up(void **state)
{
    (void)state;
    cl_uint count;
    struct text source = {0};
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    assert_int_equal(count, 2);
    context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL);
    for (int i = 0; i < 2; i++)
        queues[i] = clCreateCommandQueue(context, devices[i], CL_QUEUE_PROFILING_ENABLE, NULL);
    queue = queues[0];
    assert_int_equal(file_read(HY_SOURCE_FOLDER "/kernels.cl", &source), 0);
    program = new_program(source.chars);
    text_free(&source);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    OK(clReleaseProgram(program));
    for (int i = 0; i < 2; i++)
        OK(clReleaseCommandQueue(queues[i]));
    return clReleaseContext(context);
}

static cl_int try_launch(int on, const char *name, size_t items, cl_mem first, cl_mem second, cl_event *chain)
{
    cl_kernel kernel = new_kernel(program, name);
    cl_event before = chain ? *chain : NULL;
    set_buffer(kernel, 0, first);
    if (second)
        set_buffer(kernel, 1, second);
    cl_int error = clEnqueueNDRangeKernel(queues[on], kernel, 1, NULL, &items, NULL, before != NULL,
                                          before ? &before : NULL, chain);
    if (before)
        OK(clReleaseEvent(before));
    OK(clReleaseKernel(kernel));
    return error;
}

static void finish_both(void)
{
    OK(clFinish(queues[0]));
    OK(clFinish(queues[1]));
}

static bool device_offers(int on, const char *name)
{
    return strstr(QUERY_STRING(clGetDeviceInfo, devices[on], CL_DEVICE_EXTENSIONS), name);
}

static void a_buffer_follows_a_chain_of_events(void **state)
{
    (void)state;
    cl_int host[N] = {5}, result[N];
    cl_mem buffers[] = {new_buffer(sizeof host, host),
                        clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof host, host, NULL)};
    for (int b = 0; b < 2; b++) {
        cl_event gate = new_user_event(), chain = gate;
        OK(clRetainEvent(gate));
        for (int i = 0; i < 7; i++)
            OK(try_launch(i / 2 % 2, "next", N, buffers[b], buffers[b], &chain));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clEnqueueReadBuffer(queues[0], buffers[b], CL_TRUE, 0, sizeof result, result, 1, &chain, NULL));
        assert_int_equal(result[0], 12);
        assert_int_equal(result[N - 1], 7);
        OK(clReleaseEvent(gate));
        OK(clReleaseEvent(chain));
        OK(clReleaseMemObject(buffers[b]));
    }
    assert_memory_equal(host, result, sizeof host);
}

static void an_out_of_order_queue_passes_a_blocked_launch(void **state)
{
    (void)state;
    cl_command_queue ordered = queues[0];
    queues[0] = clCreateCommandQueue(context, devices[0], CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_mem blocked = new_buffer(sizeof(cl_int), NULL), passing = new_buffer(sizeof(cl_int), NULL);
    cl_event gate = new_user_event(), chains[] = {gate, NULL};
    OK(clRetainEvent(gate));
    for (int i = 0; i < 10; i++) {
        OK(try_launch(0, "next", 1, blocked, blocked, &chains[0]));
        OK(try_launch(0, "next", 1, passing, passing, &chains[1]));
    }
    OK(clWaitForEvents(1, &chains[1]));
    assert_int_equal(first_int(passing), 10);
    assert_int_equal(first_int(blocked), 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &chains[0]));
    assert_int_equal(first_int(blocked), 10);
    OK(clReleaseEvent(gate));
    OK(clReleaseEvent(chains[0]));
    OK(clReleaseEvent(chains[1]));
    OK(clReleaseMemObject(blocked));
    OK(clReleaseMemObject(passing));
    OK(clReleaseCommandQueue(queues[0]));
    queues[0] = ordered;
}

static void double_first(void *args)
{
    **(cl_int **)args *= 2;
}

static void sub_buffers_maps_migrations_and_native_kernels(void **state)
{
    (void)state;
    cl_mem whole = new_buffer(N * sizeof(cl_int), NULL), halves[2];
    for (int i = 0; i < 2; i++) {
        halves[i] = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                      &(cl_buffer_region){(size_t)i * HALF, HALF}, NULL);
        for (int turn = 0; turn <= i; turn++)
            OK(try_launch(i, "next", N / 2, halves[i], halves[i], NULL));
    }
    finish_both();
    cl_int *mapped =
        clEnqueueMapBuffer(queues[1], whole, CL_TRUE, CL_MAP_WRITE, HALF - 4, 8, 0, NULL, NULL, NULL);
    assert_memory_equal(mapped, ((cl_int[]){1, 2}), 8);
    mapped[0] = 30;
    OK(clEnqueueUnmapMemObject(queues[1], whole, mapped, 0, NULL, NULL));
    finish_both();

    cl_mem argument = whole;
    OK(clEnqueueMigrateMemObjects(queues[0], 1, &whole, 0, 0, NULL, NULL));
    OK(try_launch(0, "next", N, whole, whole, NULL));
    OK(clEnqueueNativeKernel(queues[0], double_first, (void *)&argument, sizeof(cl_mem), 1, &whole,
                             (const void *[]){(const void *)&argument}, 0, NULL, NULL));
    OK(try_launch(0, "next", N, whole, whole, NULL));
    cl_int result[N];
    read_buffer(whole, sizeof result, result);
    assert_memory_equal(result, ((cl_int[]){5, 3}), 8);
    assert_memory_equal(result + N / 2 - 2, ((cl_int[]){3, 32, 4}), 12);
    for (int i = 0; i < 2; i++)
        OK(clReleaseMemObject(halves[i]));
    OK(clReleaseMemObject(whole));
}

static void each_device_compiles_and_runs_what_it_lists(void **state)
{
    (void)state;
    for (int on = 0; on < 2; on++) {
        queue = queues[on];
        bool has_doubles = device_offers(on, "cl_khr_fp64");
        cl_int shown[3],
            listed[] = {has_doubles, device_offers(on, "cl_khr_int64_base_atomics"),
                        (cl_int)QUERY(cl_bool, clGetDeviceInfo, devices[on], CL_DEVICE_IMAGE_SUPPORT)};
        cl_mem buffer = new_buffer(sizeof shown, NULL), number = new_buffer(sizeof(double), (float[]){3, 0});
        OK(try_launch(on, "show_macros", 1, buffer, NULL, NULL));
        read_buffer(buffer, sizeof shown, shown);
        assert_memory_equal(shown, listed, sizeof shown);
        assert_int_equal(
            QUERY(cl_device_fp_config, clGetDeviceInfo, devices[on], CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
            has_doubles);

        float half;
        OK(try_launch(on, "halve", 1, number, NULL, NULL));
        read_buffer(number, sizeof half, &half);
        assert_true(half == 1.5F);
        assert_int_equal(try_launch(on, "widen", 1, number, NULL, NULL),
                         has_doubles ? CL_SUCCESS : CL_INVALID_PROGRAM_EXECUTABLE);
        const char *log = QUERY_STRING(clGetProgramBuildInfo, program, devices[on], CL_PROGRAM_BUILD_LOG);
        assert_int_equal(strstr(log, "warning: kernel 'widen' needs doubles") == NULL, has_doubles);
        finish_both();
        OK(clReleaseMemObject(buffer));
        OK(clReleaseMemObject(number));
    }
    queue = queues[0];
}

static void shared_memory_holds_pointers_where_it_is_offered(void **state)
{
    (void)state;
    struct link {
        struct link *next;
        cl_int value;
    } *first = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof *first, 0),
      *second = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof *first, 0);
    cl_kernel kernel = new_kernel(program, "add_up");
    OK(clSetKernelArgSVMPointer(kernel, 0, first));
    for (int on = 0; on < 2; on++) {
        *first = (struct link){second, 1};
        *second = (struct link){NULL, 20};
        cl_int error = clEnqueueSVMMemFill(queues[on], &first->value, &(cl_int){3}, 4, 4, 0, NULL, NULL);
        if (!QUERY(cl_device_svm_capabilities, clGetDeviceInfo, devices[on], CL_DEVICE_SVM_CAPABILITIES)) {
            assert_int_equal(error, CL_INVALID_OPERATION);
            continue;
        }
        OK(clEnqueueTask(queues[on], kernel, 0, NULL, NULL));
        finish_both();
        assert_int_equal(first->value, 23);
    }
    OK(clReleaseKernel(kernel));
    clSVMFree(context, first);
    clSVMFree(context, second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_follows_a_chain_of_events),
        cmocka_unit_test(an_out_of_order_queue_passes_a_blocked_launch),
        cmocka_unit_test(sub_buffers_maps_migrations_and_native_kernels),
        cmocka_unit_test(each_device_compiles_and_runs_what_it_lists),
        cmocka_unit_test(shared_memory_holds_pointers_where_it_is_offered),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
