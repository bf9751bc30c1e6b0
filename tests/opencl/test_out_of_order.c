/* Out-of-order queues: nothing waits, except for its events and for barriers. */
#include "fixture.h"

#include <pthread.h>
#include <semaphore.h>

static cl_command_queue loose;
static cl_event made[16];
static size_t made_count;
static sem_t allowed;

static int open_queue(void **state)
{
    loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    return 0;
}

static int close_queue(void **state)
{
    while (made_count)
        OK(clReleaseEvent(made[--made_count]));
    return clFinish(loose) || clReleaseCommandQueue(loose);
}

static cl_event new_gate(void)
{
    return made[made_count++] = new_user_event();
}

/* `after` may be NULL. */
static cl_event copy(int *to, const int *from, cl_event after)
{
    OK(clEnqueueSVMMemcpy(loose, CL_FALSE, to, from, sizeof *to, after != NULL, after ? &after : NULL,
                          &made[made_count]));
    return made[made_count++];
}

static cl_event mark(__typeof__(clEnqueueMarkerWithWaitList) *enqueue, cl_event after)
{
    OK(enqueue(loose, after != NULL, after ? &after : NULL, &made[made_count]));
    return made[made_count++];
}

static void await(cl_event event)
{
    OK(clWaitForEvents(1, &event));
}

static void a_command_passes_one_that_is_blocked(void **state)
{
    int a = 1, b = 0, c = 0;
    cl_event gate = new_gate(), blocked = copy(&c, &b, gate);
    await(copy(&b, &a, NULL));
    assert_true(status_of(blocked) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(loose));
    assert_int_equal(c, 1);
}

static void a_marker_follows_all_before_it_and_holds_up_nothing(void **state)
{
    int a = 1, b = 0, c = 0;
    cl_event gate = new_gate(), blocked = copy(&b, &a, gate);
    cl_event marker = mark(clEnqueueMarkerWithWaitList, NULL), later = copy(&c, &a, NULL);
    await(mark(clEnqueueMarkerWithWaitList, later));
    assert_true(status_of(marker) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    await(marker);
    assert_int_equal(status_of(blocked), CL_COMPLETE);
}

static void barriers_order_what_is_on_either_side(void **state)
{
    int values[4] = {7};
    cl_event gate = new_gate();
    copy(&values[1], &values[0], gate);
    OK(clEnqueueBarrierWithWaitList(loose, 0, NULL, NULL));
    OK(clEnqueueSVMMemcpy(loose, CL_FALSE, &values[2], &values[1], sizeof(int), 0, NULL, NULL));
    OK(clEnqueueBarrier(loose));
    assert_true(status_of(copy(&values[3], &values[2], NULL)) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(loose));
    assert_int_equal(values[3], 7);
}

static void a_barrier_with_a_list_waits_for_that_alone(void **state)
{
    int a = 1, b = 0, c = 0;
    cl_event first_gate = new_gate(), second_gate = new_gate(), earlier = copy(&b, &a, first_gate);
    mark(clEnqueueBarrierWithWaitList, second_gate);
    cl_event later = copy(&c, &a, NULL);
    assert_true(status_of(later) > CL_RUNNING);
    OK(clSetUserEventStatus(second_gate, CL_COMPLETE));
    await(later);
    assert_true(status_of(earlier) > CL_RUNNING);
    OK(clSetUserEventStatus(first_gate, CL_COMPLETE));
    await(earlier);
}

static void a_failure_reaches_only_those_that_name_it(void **state)
{
    int a = 1, b = 0, c = 0;
    cl_event gate = new_gate(), doomed = copy(&b, &a, gate);
    mark(clEnqueueBarrierWithWaitList, NULL);
    cl_event later = copy(&c, &a, NULL);
    OK(clSetUserEventStatus(gate, -1));
    await(later);
    assert_true(status_of(doomed) < 0);
    assert_int_equal(b, 0);
    assert_int_equal(c, 1);
}

static void set_when_allowed(void *args)
{
    int *value = *(int **)args;
    sem_wait(&allowed);
    *value = 5;
}

static void a_chain_waits_for_a_command_that_is_running(void **state)
{
    int a = 0, b = 0, c = 0, *args = &a;
    sem_init(&allowed, 0, 0);
    cl_event *running = &made[made_count++];
    OK(clEnqueueNativeKernel(loose, set_when_allowed, (void *)&args, sizeof args, 0, NULL, NULL, 0, NULL,
                             running));
    cl_event last = copy(&c, &b, copy(&b, &a, *running));
    assert_true(status_of(last) > CL_RUNNING);
    sem_post(&allowed);
    await(last);
    assert_int_equal(c, 5);
}

static void held_commands_outlive_the_queues_handle(void **state)
{
    int a = 1, b = 0;
    cl_event gate = new_gate(), blocked = copy(&b, &a, gate);
    OK(clReleaseCommandQueue(loose));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    await(blocked);
    assert_int_equal(b, 1);
    open_queue(state);
}

enum { THREADS = 4, LINKS = 600 /* more than a ring holds */ };

/* Passes a number along a chain of copies. They are queued last first, each let go by the end of the one
 * before. */
static void open_gate(cl_event event, cl_int status, void *gate)
{
    clSetUserEventStatus(gate, status);
    clReleaseEvent(gate);
}

static void *run_chain(void *argument)
{
    int *values = argument;
    cl_event next_gate = NULL;
    for (int i = LINKS; i > 0; i--) {
        cl_event gate = clCreateUserEvent(context, NULL), done = NULL;
        clEnqueueSVMMemcpy(loose, CL_FALSE, &values[i], &values[i - 1], sizeof(int), 1, &gate, &done);
        if (next_gate)
            clSetEventCallback(done, CL_COMPLETE, open_gate, next_gate);
        clReleaseEvent(done);
        next_gate = gate;
    }
    open_gate(NULL, CL_COMPLETE, next_gate);
    clFinish(loose);
    return values[LINKS] == values[0] ? argument : NULL;
}

static void threads_share_a_queue(void **state)
{
    static int values[THREADS][LINKS + 1];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        values[i][0] = i + 1;
        assert_int_equal(pthread_create(&threads[i], NULL, run_chain, values[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        void *arrived;
        pthread_join(threads[i], &arrived);
        assert_non_null(arrived);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_queue, close_queue)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_command_passes_one_that_is_blocked),
        TEST(a_marker_follows_all_before_it_and_holds_up_nothing),
        TEST(barriers_order_what_is_on_either_side),
        TEST(a_barrier_with_a_list_waits_for_that_alone),
        TEST(a_failure_reaches_only_those_that_name_it),
        TEST(a_chain_waits_for_a_command_that_is_running),
        TEST(held_commands_outlive_the_queues_handle),
        TEST(threads_share_a_queue),
    };
    return RUN_TESTS(tests);
}
