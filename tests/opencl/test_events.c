/* Events: order, failure, callbacks, profiling, and several host threads. */
#include "fixture.h"

#include <pthread.h>
#include <semaphore.h>

/* Appends a decimal digit, so the result spells the order of the launches. */
static const char append_source[] = "kernel void append(global int *n, int digit) { *n = *n * 10 + digit; }";

static cl_kernel append;
static cl_mem number;

static int open_number(void **state)
{
    append = build_kernel(append_source, NULL, "append");
    number = new_buffer(sizeof(cl_int), NULL);
    set_buffer(append, 0, number);
    return 0;
}

static int close_number(void **state)
{
    return clReleaseKernel(append) || clReleaseMemObject(number);
}

static cl_event append_digit(cl_command_queue to, int digit, cl_uint wait_count, const cl_event *waits)
{
    cl_event event;
    set_int(append, 1, digit);
    OK(clEnqueueTask(to, append, wait_count, waits, &event));
    return event;
}

static void release_events(size_t count, const cl_event *events)
{
    for (size_t i = 0; i < count; i++)
        OK(clReleaseEvent(events[i]));
}

static void events_order_the_work_of_two_queues(void **state)
{
    cl_command_queue other = new_queue(0);
    cl_event gate = new_user_event(), first = append_digit(other, 1, 1, &gate);
    cl_event second = append_digit(queue, 2, 1, &first), third = append_digit(other, 3, 1, &second);
    OK(clFlush(queue));
    OK(clReleaseCommandQueue(other));
    assert_int_equal(status_of(gate), CL_SUBMITTED);
    assert_true(status_of(second) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &third));
    assert_int_equal(status_of(first), CL_COMPLETE);
    assert_int_equal(QUERY(cl_uint, clGetEventInfo, third, CL_EVENT_COMMAND_TYPE), CL_COMMAND_TASK);
    assert_int_equal(first_int(number), 123);
    release_events(4, (cl_event[]){gate, first, second, third});
}

/* A barrier packet names only five signals. */
static void a_command_waits_for_all_of_a_long_list(void **state)
{
    cl_event gates[12];
    for (size_t i = 0; i < COUNT_OF(gates); i++)
        gates[i] = new_user_event();
    cl_event done = append_digit(queue, 1, COUNT_OF(gates), gates);
    for (size_t i = 0; i < COUNT_OF(gates); i++) {
        assert_true(status_of(done) > CL_RUNNING);
        OK(clSetUserEventStatus(gates[i], CL_COMPLETE));
        OK(clReleaseEvent(gates[i]));
    }
    assert_int_equal(first_int(number), 1);
    OK(clReleaseEvent(done));
}

static void a_failed_event_cancels_what_depends_on_it(void **state)
{
    cl_event gate = new_user_event(), first = append_digit(queue, 1, 1, &gate);
    cl_event second = append_digit(queue, 2, 1, &first);
    cl_int unread = -1;
    OK(clSetUserEventStatus(gate, -99));
    assert_int_equal(clWaitForEvents(1, &second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_int_equal(status_of(gate), -99);
    assert_true(status_of(first) < 0);
    assert_int_equal(clEnqueueReadBuffer(queue, number, CL_TRUE, 0, sizeof unread, &unread, 1, &gate, NULL),
                     CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_int_equal(unread, -1);
    cl_event third = append_digit(queue, 3, 0, NULL);
    assert_int_equal(first_int(number), 3);
    release_events(4, (cl_event[]){gate, first, second, third});
}

static void misused_events_are_refused(void **state)
{
    cl_context elsewhere = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_event gate = new_user_event(), foreign = clCreateUserEvent(elsewhere, NULL), marker;
    assert_int_equal(clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    assert_int_equal(clEnqueueMarkerWithWaitList(queue, 0, &gate, NULL), CL_INVALID_EVENT_WAIT_LIST);
    assert_int_equal(clEnqueueMarkerWithWaitList(queue, 1, &foreign, NULL), CL_INVALID_CONTEXT);
    assert_int_equal(clSetUserEventStatus(gate, CL_RUNNING), CL_INVALID_VALUE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_int_equal(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    OK(clEnqueueMarker(queue, &marker));
    OK(clWaitForEvents(1, &marker));
    assert_int_equal(clSetUserEventStatus(marker, CL_COMPLETE), CL_INVALID_EVENT);
    assert_int_equal(clGetEventProfilingInfo(marker, CL_PROFILING_COMMAND_END, 0, NULL, NULL),
                     CL_PROFILING_INFO_NOT_AVAILABLE);
    release_events(3, (cl_event[]){gate, foreign, marker});
    OK(clReleaseContext(elsewhere));
}

struct call {
    sem_t made;
    cl_int status;
};

static void note_call(cl_event event, cl_int status, void *data)
{
    struct call *call = data;
    call->status = status;
    sem_post(&call->made);
}

static void callbacks_come_with_no_further_call_from_the_host(void **state)
{
    static const cl_int stages[] = {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE};
    struct call calls[COUNT_OF(stages)];
    cl_event gate = new_user_event(), done = append_digit(queue, 1, 1, &gate);
    for (int already_complete = 0; already_complete < 2; already_complete++) {
        for (size_t i = 0; i < COUNT_OF(stages); i++) {
            OK(sem_init(&calls[i].made, 0, 0));
            OK(clSetEventCallback(done, stages[i], note_call, &calls[i]));
        }
        if (!already_complete)
            OK(clFlush(queue) || clSetUserEventStatus(gate, CL_COMPLETE));
        for (size_t i = 0; i < COUNT_OF(stages); i++) {
            OK(sem_wait(&calls[i].made));
            assert_int_equal(calls[i].status, stages[i]);
        }
    }
    release_events(2, (cl_event[]){gate, done});
}

static void enqueue_more(cl_event event, cl_int status, void *gate)
{
    cl_int one = 1;
    clEnqueueFillBuffer(queue, number, &one, sizeof one, 0, sizeof one, 0, NULL, NULL);
    clReleaseEvent(event);
    clSetUserEventStatus(gate, CL_COMPLETE);
}

static void a_callback_may_enqueue_and_release(void **state)
{
    cl_event start = new_user_event(), called = new_user_event();
    OK(clSetEventCallback(append_digit(queue, 9, 1, &start), CL_COMPLETE, enqueue_more, called));
    OK(clSetUserEventStatus(start, CL_COMPLETE));
    OK(clWaitForEvents(1, &called));
    assert_int_equal(first_int(number), 1);
    release_events(2, (cl_event[]){start, called});
}

static void profiled_times_follow_the_order_of_the_queue(void **state)
{
    cl_command_queue profiled = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_event events[3] = {append_digit(profiled, 1, 0, NULL)};
    cl_int value;
    OK(clEnqueueReadBuffer(profiled, number, CL_FALSE, 0, sizeof value, &value, 0, NULL, &events[1]));
    events[2] = append_digit(profiled, 2, 0, NULL);
    OK(clFinish(profiled));
    cl_ulong previous_end = 0;
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        cl_ulong earlier = 1;
        for (cl_profiling_info stage = CL_PROFILING_COMMAND_QUEUED; stage <= CL_PROFILING_COMMAND_END;
             stage++) {
            cl_ulong time = QUERY(cl_ulong, clGetEventProfilingInfo, events[i], stage);
            assert_true(time >= earlier && (stage < CL_PROFILING_COMMAND_START || time >= previous_end));
            earlier = time;
        }
        previous_end = earlier;
    }
    release_events(COUNT_OF(events), events);
    OK(clReleaseCommandQueue(profiled));
}

enum { THREADS = 4, LAUNCHES_PER_THREAD = 2000, ITEMS = 64 };

/* Returns NULL on success; cmocka's assertions work on the main thread alone. */
static void *count_on_the_shared_queue(void *program)
{
    size_t items = ITEMS;
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, "count", &status);
    bool failed = status || clSetKernelArg(kernel, 0, sizeof number, &number);
    for (int i = 0; i < LAUNCHES_PER_THREAD && !failed; i++) {
        cl_event event;
        bool waits = i % 7 == 0;
        failed =
            clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, waits ? &event : NULL) ||
            (waits && (clWaitForEvents(1, &event) || clReleaseEvent(event))) ||
            (i % 31 == 0 && clFinish(queue));
    }
    return clReleaseKernel(kernel) || failed ? program : NULL;
}

static void threads_share_a_queue_and_its_order(void **state)
{
    cl_program program = new_program("kernel void count(global int *n) { if (get_global_id(0) == 0) ++*n; }");
    pthread_t threads[THREADS];
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    for (int i = 0; i < THREADS; i++)
        OK(pthread_create(&threads[i], NULL, count_on_the_shared_queue, program));
    for (int i = 0; i < THREADS; i++) {
        void *failure;
        OK(pthread_join(threads[i], &failure));
        assert_null(failure);
    }
    assert_int_equal(first_int(number), THREADS * LAUNCHES_PER_THREAD);
    OK(clReleaseProgram(program));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_number, close_number)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(events_order_the_work_of_two_queues),
        TEST(a_command_waits_for_all_of_a_long_list),
        TEST(a_failed_event_cancels_what_depends_on_it),
        TEST(misused_events_are_refused),
        TEST(callbacks_come_with_no_further_call_from_the_host),
        TEST(a_callback_may_enqueue_and_release),
        TEST(profiled_times_follow_the_order_of_the_queue),
        TEST(threads_share_a_queue_and_its_order),
    };
    return RUN_TESTS(tests);
}
