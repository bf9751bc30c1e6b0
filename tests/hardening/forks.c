/* Both sides of a fork go on working, whenever it comes. */
#include "faces.h"
#include "process.h"
#include "unit.h"

#include <halyard/halyard.h>
#include <pthread.h>

static int fork_and_run(void)
{
    pid_t child = start_child();
    if (!child)
        _exit(run_everywhere(least_program()));
    return await_child(child);
}

static void before_the_device_is_open(void **state)
{
    (void)state;
    least_program();
    assert_int_equal(fork_and_run(), RIGHT);
}

static void before_the_first_launch(void **state)
{
    (void)state;
    assert_non_null(hy_device_at(0));
    assert_int_equal(fork_and_run(), RIGHT);
}

static void after_a_launch(void **state)
{
    (void)state;
    for (int round = 0; round < 3; round++) {
        assert_int_equal(run_everywhere(least_program()), RIGHT);
        assert_int_equal(fork_and_run(), RIGHT);
    }
}

static void the_child_keeps_a_context_with_its_kernel_and_buffer(void **state)
{
    (void)state;
    hy_shared(hy_context) context = hy_open(NULL);
    hy_shared(hy_module) module = hy_load_bytes(context, least_program()->brig, least_program()->brig_size);
    hy_shared(hy_function) add = hy_find(context, module, "add");
    hy_host_buffer(int) x = hy_host_buffer_new(context, int, POOL_ITEMS);
    hy_launch(context, add, hy_grid_for(POOL_ITEMS), hy_block(GROUP_ITEMS), x, 1);
    assert_null(hy_synchronize(context));

    pid_t child = start_child();
    hy_launch(context, add, hy_grid_for(POOL_ITEMS), hy_block(GROUP_ITEMS), x, child ? 10 : 20);
    int last = hy_synchronize(context) ? 0 : hy_item(x, POOL_ITEMS - 1);
    if (!child)
        _exit(last);
    assert_int_equal(last, 11);
    assert_int_equal(await_child(child), 21);
}

/* ---- A fork while another thread holds a lock ---- */

static _Thread_local long locks_to_pass = -1;
static atomic_bool is_holding, is_done;
static pthread_mutex_t *_Atomic held;

static bool is_new_to_this_thread(const pthread_mutex_t *mutex)
{
    static _Thread_local const pthread_mutex_t *seen[256];
    size_t i = 0;
    while (seen[i] && seen[i] != mutex)
        i++;
    bool is_new = !seen[i];
    seen[i] = mutex;
    return is_new;
}

/* The thread that has set `locks_to_pass` stops inside a lock, until the fork is over or wants that lock. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (mutex == held)
        is_holding = false;
    int error = NEXT(pthread_mutex_lock)(mutex);
    if (locks_to_pass >= 0 && is_new_to_this_thread(mutex) && locks_to_pass-- == 0) {
        held = mutex;
        for (is_holding = true; is_holding;)
            usleep(100);
        held = NULL;
    }
    return error;
}

static void *run_and_stop_in_a_lock(void *number)
{
    locks_to_pass = *(const long *)number;
    enum outcome outcome = run_everywhere(least_program());
    is_done = true;
    return (void *)(uintptr_t)outcome;
}

static void while_another_thread_holds_each_lock(void **state)
{
    (void)state;
    long number = 0;
    for (bool has_stopped = true; has_stopped; number++) {
        pthread_t thread;
        void *outcome;
        is_done = false;
        assert_int_equal(pthread_create(&thread, NULL, run_and_stop_in_a_lock, &number), 0);
        while (!(has_stopped = is_holding) && !is_done)
            usleep(100);
        int ending = fork_and_run();
        is_holding = false;
        pthread_join(thread, &outcome);
        assert_int_equal(ending, RIGHT);
        assert_int_equal((uintptr_t)outcome, RIGHT);
    }
    assert_true(number > 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(before_the_device_is_open),
        cmocka_unit_test(before_the_first_launch),
        cmocka_unit_test(after_a_launch),
        cmocka_unit_test(the_child_keeps_a_context_with_its_kernel_and_buffer),
        cmocka_unit_test(while_another_thread_holds_each_lock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
