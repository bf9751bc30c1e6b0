/* Queues, signals and buffers, with no kernels. */
#include "runtime/device.h"
#include "unit.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct device_ops no_ops;
static const struct hyrt_agent agent = {.unit_count = 3, .ops = &no_ops};

static void increment(void *counter)
{
    ++*(int *)counter;
}

static void set_byte(struct hyrt_queue *queue, char *byte, char value, struct hyrt_task *task)
{
    assert_int_equal(hyrt_enqueue_fill(queue, &(struct hyrt_place){.host = byte}, 1, &value, 1, task),
                     HYRT_OK);
}

static void a_signal_wait_ends_at_its_condition_or_its_timeout(void **state)
{
    (void)state;
    struct hyrt_signal signal = {5};
    assert_int_equal(hyrt_signal_wait(&signal, HYRT_LESS, 6, HYRT_FOREVER), 5);
    assert_int_equal(hyrt_signal_wait(&signal, HYRT_GREATER_OR_EQUAL, 5, HYRT_FOREVER), 5);
    assert_int_equal(hyrt_signal_wait(&signal, HYRT_NOT_EQUAL, 4, HYRT_FOREVER), 5);
    uint64_t start = hyrt_now();
    assert_int_equal(hyrt_signal_wait(&signal, HYRT_EQUAL, 4, 2000000), 5);
    assert_true(hyrt_now() - start >= 2000000);
}

static void commands_keep_their_order_when_the_ring_overflows(void **state)
{
    (void)state;
    enum { COUNT = 1000 };
    struct hyrt_queue *queue = hyrt_queue_create(&agent, 4);
    struct hyrt_signal gate = {1}, *after = &gate;
    struct hyrt_task first = {.after = &after, .after_count = 1};
    char chain[COUNT + 1] = {0};
    set_byte(queue, chain, 42, &first);
    for (size_t i = 0; i < COUNT; i++)
        hyrt_enqueue_copy(queue, &(struct hyrt_place){.host = chain, .offset = i + 1},
                          &(struct hyrt_place){.host = chain, .offset = i}, (size_t[]){1, 1, 1}, NULL);
    assert_int_equal(chain[0], 0);
    assert_false(first.has_started);
    hyrt_signal_store(&gate, 0);
    hyrt_queue_wait(queue, NULL);
    assert_int_equal(chain[COUNT], 42);
    hyrt_queue_release(queue);
}

static void a_task_waits_for_each_of_many_signals(void **state)
{
    (void)state;
    enum { COUNT = 12 };
    struct hyrt_signal gates[COUNT], *after[COUNT];
    for (size_t last = 0; last < COUNT; last++) {
        for (size_t i = 0; i < COUNT; i++)
            (after[i] = &gates[i])->value = 1;
        struct hyrt_queue *queue = hyrt_queue_create(&agent, 0);
        struct hyrt_task task = {.after = after, .after_count = COUNT};
        hyrt_enqueue_marker(queue, &task);
        hyrt_queue_release(queue);
        for (size_t i = 1; i <= COUNT; i++) {
            assert_int_equal(task.done.value, 1);
            hyrt_signal_store(&gates[(last + i) % COUNT], 0);
        }
        assert_int_equal(hyrt_signal_wait(&task.done, HYRT_LESS, 1, HYRT_FOREVER), 0);
    }
}

static void a_failure_passes_to_dependants_and_the_queue_goes_on(void **state)
{
    (void)state;
    struct hyrt_queue *queue = hyrt_queue_create(&agent, 0);
    struct hyrt_signal gate = {1}, *after = &gate;
    struct hyrt_task task = {.after = &after, .after_count = 1};
    char bytes[2] = {0};
    set_byte(queue, &bytes[0], 1, &task);
    set_byte(queue, &bytes[1], 2, NULL);
    hyrt_signal_store(&gate, -1);
    hyrt_queue_wait(queue, NULL);
    assert_int_equal(task.done.value, -HYRT_DEPENDENCY_FAILED);
    assert_memory_equal(bytes, "\0\2", 2);
    hyrt_queue_release(queue);
}

static void two_queues_take_turns(void **state)
{
    (void)state;
    enum { TURNS = 2000 };
    static struct hyrt_task tasks[TURNS];
    static struct hyrt_signal *after[TURNS];
    struct hyrt_queue *queues[] = {hyrt_queue_create(&agent, 0), hyrt_queue_create(&agent, 0)};
    int counter = 0;
    for (size_t i = 0; i < TURNS; i++) {
        after[i] = i ? &tasks[i - 1].done : NULL;
        tasks[i] = (struct hyrt_task){.after = &after[i], .after_count = i > 0};
        hyrt_enqueue_call(queues[i % 2], increment, &counter, &tasks[i]);
    }
    hyrt_queue_wait(queues[1], &tasks[TURNS - 1]);
    assert_int_equal(counter, TURNS);
    hyrt_queue_release(queues[0]);
    hyrt_queue_release(queues[1]);
}

enum { WRITERS = 4, CALLS_EACH = 3000 };

struct shared_queue {
    struct hyrt_queue *queue;
    int counter;
};

static void *write_calls(void *context)
{
    struct shared_queue *shared = context;
    for (int i = 0; i < CALLS_EACH; i++) {
        struct hyrt_task task = {0};
        hyrt_enqueue_call(shared->queue, increment, &shared->counter, i % 64 ? NULL : &task);
        if (i % 64 == 0)
            hyrt_queue_wait(shared->queue, &task);
    }
    return NULL;
}

static void threads_share_a_queue(void **state)
{
    (void)state;
    struct shared_queue shared = {hyrt_queue_create(&agent, 16), 0};
    pthread_t threads[WRITERS];
    for (size_t i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, write_calls, &shared), 0);
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    hyrt_queue_wait(shared.queue, NULL);
    assert_int_equal(shared.counter, WRITERS * CALLS_EACH);
    hyrt_queue_release(shared.queue);
}

static void write_packet(struct hyrt_queue *queue, const union aql_packet *packet)
{
    struct hyrt_ring *ring = hyrt_queue_ring(queue);
    union aql_packet *slot = &ring->packets[ring->write_index++ % ring->size];
    memcpy(slot->body, packet->body, sizeof slot->body);
    slot->completion = packet->completion;
    slot->header = packet->dispatch.header;
    hyrt_signal_store(&ring->doorbell, 0);
}

static void a_user_writes_barriers_and_agent_packets(void **state)
{
    (void)state;
    struct hyrt_queue *queue = hyrt_queue_create_for_users(&agent, 4, &(struct hyrt_queue_client){0});
    struct hyrt_signal a = {1}, b = {1}, left = {3};
    int calls = 0;
    write_packet(queue, &(union aql_packet){
                            .barrier = {AQL_BARRIER_OR, .signals = {&a, NULL, &b}, .completion = &left}});
    write_packet(queue,
                 &(union aql_packet){.barrier = {AQL_BARRIER_AND, .signals = {&a, &b}, .completion = &left}});
    write_packet(queue,
                 &(union aql_packet){.agent = {AQL_AGENT_DISPATCH, AQL_CALL,
                                               .args = {(void *)increment, &calls}, .completion = &left}});
    assert_int_equal(left.value, 3);
    hyrt_signal_store(&b, 0);
    assert_int_equal(left.value, 2);
    hyrt_signal_store(&a, 0);
    hyrt_signal_wait(&left, HYRT_EQUAL, 0, HYRT_FOREVER);
    assert_int_equal(calls, 1);
    assert_int_equal(hyrt_queue_ring(queue)->read_index, 3);
    hyrt_queue_stop(queue);
    hyrt_queue_release(queue);
}

static void keep_status(struct hyrt_ring *ring, enum hyrt_status status)
{
    ring->face[0] = (char)status;
}

static void a_bad_packet_stops_its_queue(void **state)
{
    (void)state;
    static const uint16_t headers[] = {AQL_VENDOR, AQL_KERNEL_DISPATCH, AQL_AGENT_DISPATCH, 77};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        struct hyrt_queue *queue =
            hyrt_queue_create_for_users(&agent, 4, &(struct hyrt_queue_client){.on_error = keep_status});
        struct hyrt_signal done = {1};
        write_packet(queue, &(union aql_packet){.dispatch = {.header = headers[i]}});
        write_packet(queue, &(union aql_packet){.barrier = {AQL_BARRIER_AND, .completion = &done}});
        hyrt_queue_stop(queue);
        assert_int_equal(hyrt_queue_ring(queue)->face[0], HYRT_BAD_PACKET);
        assert_int_equal(done.value, 1);
        hyrt_queue_release(queue);
    }
}

static void fills_are_right_at_every_size(void **state)
{
    (void)state;
    static const size_t periods[] = {1, 2, 3, 16, 128, 40000}, repeats[] = {0, 1, 5, 101, 9001};
    static char pattern[40000], memory[2 << 20];
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (char)(i % 251 + 1);
    struct hyrt_queue *queue = hyrt_queue_create(&agent, 0);
    for (size_t i = 0; i < COUNT_OF(periods) * COUNT_OF(repeats); i++) {
        size_t period = periods[i % COUNT_OF(periods)];
        size_t size = period * MIN(repeats[i / COUNT_OF(periods)], (sizeof memory - 2) / period);
        memset(memory, 0, size + 2);
        hyrt_enqueue_fill(queue, &(struct hyrt_place){.host = memory, .offset = 1}, size, pattern, period,
                          NULL);
        hyrt_queue_wait(queue, NULL);
        for (size_t at = 0; at < size; at += period)
            assert_memory_equal(memory + 1 + at, pattern, period);
        assert_int_equal(memory[0] | memory[size + 1], 0);
    }
    hyrt_queue_release(queue);
}

static void a_box_is_copied_and_nothing_beside_it(void **state)
{
    (void)state;
    enum { WIDTH = 1001, ROWS = 70, SLICES = 9 };
    static char from[SLICES][ROWS + 1][WIDTH + 5], to[SLICES][ROWS + 3][WIDTH + 2], expected[sizeof to];
    for (size_t i = 0; i < sizeof from; i++)
        ((char *)from)[i] = (char)(i % 253 + 1);
    for (size_t z = 0; z < SLICES; z++)
        for (size_t y = 0; y < ROWS; y++)
            memcpy(expected + z * sizeof to[0] + y * sizeof to[0][0] + 1, &from[z][y][3], WIDTH);
    struct hyrt_queue *queue = hyrt_queue_create(&agent, 0);
    hyrt_enqueue_copy(queue, &(struct hyrt_place){NULL, to, 1, sizeof to[0][0], sizeof to[0]},
                      &(struct hyrt_place){NULL, from, 3, sizeof from[0][0], sizeof from[0]},
                      (size_t[]){WIDTH, ROWS, SLICES}, NULL);
    hyrt_queue_wait(queue, NULL);
    assert_memory_equal(to, expected, sizeof to);
    hyrt_queue_release(queue);
}

static void queued_work_keeps_its_buffers(void **state)
{
    (void)state;
    struct hyrt_queue *queue = hyrt_queue_create(&agent, 0);
    struct hyrt_buffer *whole = hyrt_buffer_create(3 << 20), *slice = hyrt_buffer_slice(whole, 128, 2 << 20);
    struct hyrt_signal gate = {1}, *after = &gate;
    struct hyrt_task task = {.after = &after, .after_count = 1};
    int destroyed = 0;
    hyrt_buffer_on_destroy(whole, increment, &destroyed);
    hyrt_enqueue_fill(queue, &(struct hyrt_place){.buffer = slice}, 2 << 20, "ab", 2, &task);
    hyrt_buffer_release(whole);
    hyrt_buffer_release(slice);
    assert_int_equal(destroyed, 0);
    hyrt_signal_store(&gate, 0);
    hyrt_queue_wait(queue, &task);
    assert_int_equal(destroyed, 1);
    hyrt_queue_release(queue);
}

static void equal_buffers_are_aligned_and_staggered(void **state)
{
    (void)state;
    struct hyrt_buffer *buffers[4];
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        buffers[i] = hyrt_buffer_create(4 << 20);
        char *memory = hyrt_buffer_memory(buffers[i]);
        memory[0] = memory[(4 << 20) - 1] = 1;
        assert_int_equal((uintptr_t)memory % HYRT_BUFFER_ALIGNMENT, 0);
        for (size_t other = 0; other < i; other++)
            assert_int_not_equal((uintptr_t)memory % 4096,
                                 (uintptr_t)hyrt_buffer_memory(buffers[other]) % 4096);
    }
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        hyrt_buffer_release(buffers[i]);
    assert_null(hyrt_buffer_create(SIZE_MAX - 100));
}

/* It does not help, so only a thread of the pool can do the work. */
static int call_in_background(struct hyrt_queue *queue)
{
    struct hyrt_task task = {0};
    int calls = 0;
    hyrt_enqueue_call(queue, increment, &calls, &task);
    hyrt_signal_wait(&task.done, HYRT_EQUAL, 0, HYRT_FOREVER);
    return calls;
}

static void a_queue_works_on_both_sides_of_a_fork(void **state)
{
    (void)state;
    if (UNDER_QEMU)
        skip(); /* qemu 7.2 aborts if the child of a process with threads starts one */
    struct hyrt_queue *queue = hyrt_queue_create(&agent, 0);
    for (int round = 0; round < 10; round++) {
        assert_int_equal(call_in_background(queue), 1);
        pid_t child = fork();
        if (child == 0)
            _exit(call_in_background(queue) != 1);
        int ending = -1;
        waitpid(child, &ending, 0);
        assert_int_equal(ending, 0);
    }
    hyrt_queue_release(queue);
}

int main(void)
{
    pool_set_size(agent.unit_count);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_wait_ends_at_its_condition_or_its_timeout),
        cmocka_unit_test(commands_keep_their_order_when_the_ring_overflows),
        cmocka_unit_test(a_task_waits_for_each_of_many_signals),
        cmocka_unit_test(a_failure_passes_to_dependants_and_the_queue_goes_on),
        cmocka_unit_test(two_queues_take_turns),
        cmocka_unit_test(threads_share_a_queue),
        cmocka_unit_test(a_user_writes_barriers_and_agent_packets),
        cmocka_unit_test(a_bad_packet_stops_its_queue),
        cmocka_unit_test(fills_are_right_at_every_size),
        cmocka_unit_test(a_box_is_copied_and_nothing_beside_it),
        cmocka_unit_test(queued_work_keeps_its_buffers),
        cmocka_unit_test(equal_buffers_are_aligned_and_staggered),
        cmocka_unit_test(a_queue_works_on_both_sides_of_a_fork),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
