/* Queues: barriers, bad packets, many producers, and stopping. */
#include "fixture.h"

#include <pthread.h>

static const char counter_text[] = HEADER KERNEL("", "atomicnoret_add_global_rlx_system_u64 [$d0], 1;");

static hsa_signal_t submit_barrier(hsa_packet_type_t type, hsa_signal_t a, hsa_signal_t b)
{
    hsa_signal_t done = new_signal(1);
    submit(queue,
           &(hsa_barrier_and_packet_t){.header = type, .dep_signal = {a, {0}, b}, .completion_signal = done});
    return done;
}

static void barriers_wait_for_zero(void **state)
{
    (void)state;
    hsa_signal_t a = new_signal(1), b = new_signal(-1);
    hsa_signal_t either = submit_barrier(HSA_PACKET_TYPE_BARRIER_OR, a, b);
    hsa_signal_t both = submit_barrier(HSA_PACKET_TYPE_BARRIER_AND, a, b);
    assert_int_equal(hsa_signal_load_relaxed(either), 1);
    hsa_signal_store_screlease(a, 0);
    wait_for(either, 0);
    assert_int_equal(hsa_signal_load_relaxed(both), 1);

    /* They need not be 0 at the same time, and one that has been is not read again. */
    hsa_signal_store_screlease(a, 1);
    OK(hsa_signal_destroy(a));
    hsa_signal_add_screlease(b, 1);
    wait_for(both, 0);
    wait_for(submit_barrier(HSA_PACKET_TYPE_BARRIER_AND, (hsa_signal_t){0}, (hsa_signal_t){0}), 0);
    assert_int_equal(hsa_queue_load_read_index_relaxed(queue), 3);
}

#define REFUSED(change, error, message)             \
    do {                                            \
        hsa_kernel_dispatch_packet_t packet = good; \
        packet.change;                              \
        capture_messages();                         \
        hsa_status_t status = outcome(&packet);     \
        expect_message(message);                    \
        FAILS(status, error);                       \
    } while (0)

static void a_bad_packet_reaches_the_callback(void **state)
{
    (void)state;
    uint64_t count = 0;
    hsa_executable_t executable = executable_of(counter_text);
    const hsa_kernel_dispatch_packet_t good = PACKET(executable, "&k", (uintptr_t)&count);
    REFUSED(header = HSA_PACKET_TYPE_VENDOR_SPECIFIC, INVALID_PACKET_FORMAT, "type 0");
    REFUSED(header = HSA_PACKET_TYPE_AGENT_DISPATCH, INVALID_PACKET_FORMAT, "type 4");
    REFUSED(header = 0xffff, INVALID_PACKET_FORMAT, "type 255");
    REFUSED(header = HSA_PACKET_TYPE_BARRIER_AND, INVALID_SIGNAL, "no signal");
    REFUSED(kernarg_address = NULL, INVALID_PACKET_FORMAT, "no arguments");
    REFUSED(setup = 0, INCOMPATIBLE_ARGUMENTS, "dimensions");
    REFUSED(workgroup_size_x = 0, INCOMPATIBLE_ARGUMENTS, "work-group");
    REFUSED(workgroup_size_x = 1025, INCOMPATIBLE_ARGUMENTS, "1025");
    REFUSED(group_segment_size = UINT32_MAX, INVALID_ALLOCATION, "local memory");
    REFUSED(private_segment_size = UINT32_MAX, INVALID_ALLOCATION, "private memory");
    REFUSED(kernel_object = 0, INVALID_CODE_OBJECT, "no kernel");
    REFUSED(kernel_object += 8, INVALID_CODE_OBJECT, "no kernel");
    assert_int_equal(count, 0);
    OK(outcome(&good));
    assert_int_equal(count, 1);
    OK(hsa_executable_destroy(executable));
    REFUSED(setup = 1, INVALID_CODE_OBJECT, "no kernel");
}

static void an_empty_grid_completes(void **state)
{
    (void)state;
    uint64_t count = 0;
    hsa_kernel_dispatch_packet_t packet = PACKET(executable_of(counter_text), "&k", (uintptr_t)&count);
    packet.setup = 2;
    packet.workgroup_size_x = 0;
    packet.grid_size_y = 0;
    OK(outcome(&packet));
    assert_int_equal(count, 0);
}

static void destroy_own_queue(hsa_status_t status, hsa_queue_t *source, void *done)
{
    (void)status;
    hsa_signal_store_screlease(*(hsa_signal_t *)done, hsa_queue_destroy(source));
}

static void a_callback_may_destroy_its_queue(void **state)
{
    (void)state;
    hsa_signal_t done = new_signal(1);
    hsa_queue_t *own;
    OK(hsa_queue_create(agent, 2, HSA_QUEUE_TYPE_SINGLE, destroy_own_queue, &done, 0, 0, &own));
    capture_messages();
    submit(own, &(hsa_barrier_and_packet_t){.header = HSA_PACKET_TYPE_BARRIER_AND, .completion_signal = {8}});
    expect_message("0x8, which is no signal");
    wait_for(done, 0);
    FAILS(hsa_queue_destroy(own), INVALID_QUEUE);
}

static void a_stopped_queue_runs_nothing_more(void **state)
{
    (void)state;
    uint64_t count = 0;
    hsa_kernel_dispatch_packet_t packet = PACKET(executable_of(counter_text), "&k", (uintptr_t)&count);
    hsa_signal_t gate = new_signal(1), passed = submit_barrier(HSA_PACKET_TYPE_BARRIER_AND, gate, gate);
    submit(queue, &packet);
    OK(hsa_queue_inactivate(queue));
    hsa_signal_store_screlease(gate, 0);
    submit(queue, &packet);
    OK(hsa_queue_destroy(queue));
    assert_int_equal(count, 0);
    assert_int_equal(hsa_signal_load_relaxed(passed), 1);
    assert_int_equal(hsa_signal_load_relaxed(packet.completion_signal), 1);
    assert_int_equal(hsa_signal_load_relaxed(queue_error), 0);
}

static void stopping_ends_a_dispatch_that_would_take_days(void **state)
{
    (void)state;
    static _Atomic uint64_t count;
    hsa_kernel_dispatch_packet_t packet = PACKET(executable_of(counter_text), "&k", (uintptr_t)&count);
    packet.setup = 2;
    packet.workgroup_size_x = 256;
    packet.workgroup_size_y = 1;
    packet.grid_size_x = UINT32_MAX;
    packet.grid_size_y = 1000000;
    submit(queue, &packet);
    while (!count)
        usleep(1000);
    OK(hsa_queue_inactivate(queue));
    uint64_t stopped_at = count;
    usleep(20000);
    assert_int_equal(count, stopped_at);
}

enum { PRODUCERS = 4, PACKETS_EACH = 500, ITEMS = 100 };

static void *produce(void *packet)
{
    for (int i = 0; i < PACKETS_EACH; i++)
        submit(queue, packet);
    return NULL;
}

static void producers_share_a_queue(void **state)
{
    (void)state;
    uint64_t count = 0;
    hsa_kernel_dispatch_packet_t packet = PACKET(executable_of(counter_text), "&k", (uintptr_t)&count);
    packet.grid_size_x = ITEMS;
    packet.workgroup_size_x = 32;
    hsa_signal_store_relaxed(packet.completion_signal, PRODUCERS * PACKETS_EACH);
    pthread_t threads[PRODUCERS];
    for (size_t i = 0; i < PRODUCERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, produce, &packet), 0);
    wait_for(packet.completion_signal, 0);
    assert_int_equal(count, PRODUCERS * PACKETS_EACH * ITEMS);
    for (size_t i = 0; i < PRODUCERS; i++)
        pthread_join(threads[i], NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HSA_TEST(barriers_wait_for_zero),
        HSA_TEST(a_bad_packet_reaches_the_callback),
        HSA_TEST(an_empty_grid_completes),
        HSA_TEST(a_callback_may_destroy_its_queue),
        HSA_TEST(a_stopped_queue_runs_nothing_more),
        HSA_TEST(stopping_ends_a_dispatch_that_would_take_days),
        HSA_TEST(producers_share_a_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
