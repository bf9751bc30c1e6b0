/* What the runtime asks of a GPU: which bytes move, what is batched, and what becomes of failures. */
#include "base/file.h"
#include "fake_gpu.h"
#include "unit.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum place { A, B, SHARING, HOST, PLACE_COUNT };
enum { N = 256, SIZE = N * sizeof(uint32_t) };

static struct device_choice choice;
static struct hyrt_executable *executables[PLACE_COUNT];
static struct hyrt_queue *queues[PLACE_COUNT];
static struct diag build_log, run_log;
static struct hyrt_buffer *made[8];
static size_t made_count;

static int set_up(void **state)
{
    (void)state;
    struct text text = {0};
    alarm(60);
    assert_int_equal(file_read("kernels.hsail", &text), 0);
    for (enum place place = 0; place < PLACE_COUNT; place++) {
        if (hyrt_executable_create(choice.agents[place], &(struct hyrt_module){"k", text.chars, text.length},
                                   1, &executables[place], place == A ? &build_log : NULL))
            fail_msg("%s", diag_string(&build_log));
        queues[place] = hyrt_queue_create(choice.agents[place], 0);
    }
    text_free(&text);
    /* The programs' variables go up now, so that no test counts them. */
    for (enum place place = A; place <= B; place++) {
        struct hyrt_task task = {.log = &run_log};
        hyrt_enqueue_kernel(queues[place], hyrt_executable_find(executables[place], "trap"),
                            &(struct hyrt_range){1, .grid = {1}}, NULL, &task, NULL);
        hyrt_queue_wait(queues[place], NULL);
        diag_free(&run_log);
    }
    for (struct fake_gpu *gpu = fake_gpus; gpu < fake_gpus + FAKE_COUNT; gpu++)
        gpu->uploaded = gpu->downloaded = gpu->batches = gpu->launches = 0;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    for (enum place place = 0; place < PLACE_COUNT; place++) {
        hyrt_queue_wait(queues[place], NULL);
        hyrt_queue_release(queues[place]);
        hyrt_executable_release(executables[place]);
    }
    while (made_count)
        hyrt_buffer_release(made[--made_count]);
    assert_int_equal(fake_gpus[B].blocks + fake_gpus[SHARING].blocks, 0); /* A's feeders keep their own */
    diag_free(&build_log);
    diag_free(&run_log);
    return 0;
}

static struct hyrt_buffer *keep(struct hyrt_buffer *buffer)
{
    assert_non_null(buffer);
    return made[made_count++] = buffer;
}

static struct hyrt_buffer *roaming(bool has_zeros)
{
    return keep(hyrt_buffer_let_roam(hyrt_buffer_create_zeroed(SIZE), has_zeros));
}

static uint32_t *words(const struct hyrt_buffer *buffer)
{
    return hyrt_buffer_memory(buffer);
}

static enum hyrt_status enqueue(enum place place, const char *name, uint64_t items,
                                const struct hyrt_arg *args, struct hyrt_task *task)
{
    return hyrt_enqueue_kernel(queues[place], hyrt_executable_find(executables[place], name),
                               &(struct hyrt_range){1, .grid = {items}}, args, task, &run_log);
}

#define BUFFERS(first, second) ((struct hyrt_arg[]){{.buffer = (first)}, {.buffer = (second)}})

static enum hyrt_status outcome(enum place place, struct hyrt_task *task)
{
    hyrt_queue_wait(queues[place], task);
    return (enum hyrt_status)(-task->done.value);
}

static enum hyrt_status try_run(enum place place, const char *name, uint64_t items,
                                const struct hyrt_arg *args)
{
    struct hyrt_task task = {.log = &run_log};
    diag_free(&run_log);
    enum hyrt_status status = enqueue(place, name, items, args, &task);
    return status ? status : outcome(place, &task);
}

static void next(enum place place, struct hyrt_buffer *to, struct hyrt_buffer *from)
{
    assert_int_equal(try_run(place, "next", hyrt_buffer_size(to) / 4, BUFFERS(to, from)), HYRT_OK);
}

static uint32_t word_at(struct hyrt_buffer *buffer, size_t index)
{
    assert_int_equal(hyrt_buffer_fetch(&(struct hyrt_use){buffer, index * 4, 4, HYRT_READ}, NULL), HYRT_OK);
    return words(buffer)[index];
}

/* Since the last call. */
#define expect_moves(place, up, down)                                             \
    do {                                                                          \
        assert_int_equal(atomic_exchange(&fake_gpus[place].uploaded, 0), up);     \
        assert_int_equal(atomic_exchange(&fake_gpus[place].downloaded, 0), down); \
    } while (0)

static void expect_in_log(const struct diag *log, const char *part)
{
    if (!strstr(diag_string(log), part))
        fail_msg("expected \"%s\" in:\n%s", part, diag_string(log));
}

/* Until open_gate, A is inside a batch of this one launch. */
static void stall(const char *name, uint64_t items, const struct hyrt_arg *args)
{
    size_t before = fake_gpus[A].batches;
    hyrt_signal_store(&fake_gpus[A].gate, 1);
    assert_int_equal(enqueue(A, name, items, args, NULL), HYRT_OK);
    while (fake_gpus[A].batches == before)
        sched_yield();
}

static void open_gate(void)
{
    hyrt_signal_store(&fake_gpus[A].gate, 0);
    hyrt_queue_wait(queues[A], NULL);
}

/* ---- Roaming buffers ---- */

static void a_buffer_moves_only_when_needed(void **state)
{
    (void)state;
    struct hyrt_buffer *input = roaming(true), *output = roaming(false);
    next(A, output, input);
    expect_moves(A, SIZE, 0);
    next(A, output, output);
    next(A, output, output);
    expect_moves(A, 0, 0);

    assert_int_equal(word_at(input, 0), 0);
    assert_int_equal(word_at(output, 9), 3);
    assert_int_equal(word_at(output, 9), 3);
    expect_moves(A, 0, 4);
    next(HOST, input, output);
    expect_moves(A, 0, SIZE - 4);
    next(A, output, input);
    expect_moves(A, SIZE, 0);

    next(B, output, output);
    expect_moves(A, 0, SIZE);
    expect_moves(B, SIZE, 0);
    next(SHARING, output, output);
    expect_moves(B, 0, SIZE);
    expect_moves(SHARING, 0, 0);
    assert_int_equal(word_at(output, N - 1), 7);
}

static void const_counts_unless_the_kernel_plainly_writes(void **state)
{
    (void)state;
    struct hyrt_buffer *to = roaming(true), *where = roaming(true);
    words(where)[0] = 5;
    assert_int_equal(try_run(A, "scatter", 1, BUFFERS(to, where)), HYRT_OK);
    assert_int_equal(word_at(where, 0), 5);
    expect_moves(A, 2 * SIZE, 0);
    assert_int_equal(word_at(to, 5), 7);
    assert_int_equal(try_run(A, "cast_away", 1, BUFFERS(where, NULL)), HYRT_OK);
    assert_int_equal(word_at(where, 0), 32);
}

static void devices_write_different_slices_at_once(void **state)
{
    (void)state;
    struct hyrt_buffer *whole = roaming(true), *slices[3];
    for (size_t i = 0; i < 3; i++)
        slices[i] = keep(hyrt_buffer_slice(whole, 256 * i, 256));
    stall("next", 64, BUFFERS(slices[0], slices[0]));
    next(B, slices[1], slices[1]);
    next(HOST, slices[2], slices[1]);
    open_gate();
    expect_moves(A, 256, 0);
    expect_moves(B, 256, 256);
    next(B, whole, whole);
    expect_moves(A, 0, 256);
    expect_moves(B, SIZE - 256, 0);
    for (size_t i = 0; i < N; i++)
        assert_int_equal(word_at(whole, i), ((uint32_t[]){2, 2, 3, 1})[i / 64]);
}

static void add_ten(void *memory)
{
    *(uint32_t *)memory += 10;
}

static void the_hosts_commands_fetch_what_they_keep(void **state)
{
    (void)state;
    struct hyrt_buffer *buffer = roaming(true);
    uint32_t nine = 9, rows[2] = {20, 21}, all[N];
    next(A, buffer, buffer);
    hyrt_enqueue_fill(queues[A], &(struct hyrt_place){buffer, .offset = 64}, 64, &nine, 4, NULL);
    hyrt_queue_wait(queues[A], NULL);
    expect_moves(A, SIZE, 0);
    hyrt_enqueue_copy(queues[A], &(struct hyrt_place){buffer, .offset = 4, .row_pitch = 8},
                      &(struct hyrt_place){.host = rows, .row_pitch = 4}, (size_t[]){4, 2, 1}, NULL);
    hyrt_enqueue_call_using(queues[A], add_ten, words(buffer),
                            &(struct hyrt_use){buffer, 0, 4, HYRT_READ | HYRT_WRITE}, 1, NULL);
    hyrt_enqueue_move(queues[A], false, &(struct hyrt_use){buffer, .access = HYRT_READ}, 1, NULL);
    hyrt_queue_wait(queues[A], NULL);
    expect_moves(A, 16 + 64, 16);

    next(A, buffer, buffer);
    hyrt_enqueue_copy(queues[B], &(struct hyrt_place){.host = all}, &(struct hyrt_place){.buffer = buffer},
                      (size_t[]){SIZE, 1, 1}, NULL);
    hyrt_queue_wait(queues[B], NULL);
    expect_moves(A, 0, SIZE);
    assert_memory_equal(all, ((uint32_t[]){12, 21, 2, 22, 2}), 20);
    assert_memory_equal(all + 31, ((uint32_t[]){10, 2}), 8);
}

/* ---- Memory that the host may touch at any time ---- */

static void the_host_and_devices_write_one_array_at_once(void **state)
{
    (void)state;
    uint32_t array[N] = {0}, *low = array, *middle = array + 100;
    keep(hyrt_buffer_publish(hyrt_buffer_wrap(array, SIZE)));
    stall("next", 100, (struct hyrt_arg[]){{.bytes = &low}, {.bytes = &low}});
    array[100] = 50;
    assert_int_equal(try_run(B, "next", 100, (struct hyrt_arg[]){{.bytes = &middle}, {.bytes = &middle}}),
                     HYRT_OK);
    array[200] = 60;
    open_gate();
    assert_memory_equal(array + 99, ((uint32_t[]){1, 51, 1}), 12);
    assert_memory_equal(array + 199, ((uint32_t[]){1, 60, 0}), 12);
}

static void only_changes_are_sent_and_read_only_memory_is_not_written(void **state)
{
    (void)state;
    enum { CHUNK = 64 << 10, LARGE = 4 * CHUNK };
    uint32_t *memory = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct hyrt_buffer *input = hyrt_buffer_wrap(memory, LARGE), *output = roaming(false);
    next(A, output, input);
    expect_moves(A, LARGE, 0);
    next(A, output, input);
    expect_moves(A, 0, 0);
    memory[1] = 8;
    mprotect(memory, LARGE, PROT_READ);
    assert_int_equal(try_run(A, "next", N, BUFFERS(output, input)), HYRT_OK);
    expect_moves(A, CHUNK, 0);
    assert_int_equal(word_at(output, 1), 9);

    struct hyrt_buffer *zeros = keep(hyrt_buffer_create_zeroed(SIZE));
    memset(words(zeros), 0xff, 4); /* so that the kernel stores the 0 that is there already */
    assert_int_equal(try_run(A, "next", 1, BUFFERS(input, zeros)), HYRT_OK);
    hyrt_buffer_release(input);
    munmap(memory, LARGE);
}

static void two_buffers_over_one_array_agree(void **state)
{
    (void)state;
    uint32_t array[N] = {0};
    struct hyrt_buffer *one = keep(hyrt_buffer_wrap(array, SIZE)),
                       *other = keep(hyrt_buffer_wrap(array, SIZE));
    stall("next", N, BUFFERS(one, one));
    enqueue(A, "next", N, BUFFERS(other, other), NULL);
    enqueue(A, "next", N, BUFFERS(one, one), NULL);
    open_gate();
    assert_int_equal(array[N - 1], 3);
}

static void an_unknown_pointer_is_an_error(void **state)
{
    (void)state;
    uint32_t word, *address = &word;
    assert_int_equal(try_run(A, "cast_away", 1, &(struct hyrt_arg){.bytes = &address}), HYRT_BAD_ARGUMENT);
    expect_in_log(&run_log, "not in memory that fake:0 can reach");
}

static void published_memory_is_attached_where_pointers_may_be_followed(void **state)
{
    (void)state;
    struct hyrt_buffer *buffer = roaming(true);
    next(SHARING, buffer, buffer);
    size_t blocks = fake_gpus[SHARING].blocks;
    keep(hyrt_buffer_publish(hyrt_buffer_create(SIZE)));
    next(SHARING, buffer, buffer);
    assert_int_equal(fake_gpus[SHARING].blocks, blocks + 1);
}

/* ---- The rest of a launch ---- */

static void variables_stay_on_the_device_with_its_addresses(void **state)
{
    (void)state;
    struct hyrt_buffer *out = roaming(false);
    for (int i = 0; i < 2; i++)
        assert_int_equal(try_run(A, "count", 1, BUFFERS(out, NULL)), HYRT_OK);
    expect_moves(A, 0, 0);
    assert_int_equal(word_at(out, 0), 42);
    assert_int_equal(*(uint32_t *)hyrt_executable_data(executables[A]), 40);
}

static void an_image_is_given_the_devices_texels(void **state)
{
    (void)state;
    struct image_descriptor image = {0};
    assert_true(image_describe_format(&image, BRIG_CHANNEL_ORDER_R, BRIG_CHANNEL_TYPE_UNSIGNED_INT32));
    assert_true(image_describe_size(&image, BRIG_GEOMETRY_1D, (struct image_extent){.width = N}));
    assert_int_equal(image_describe_pitches(&image, 0, 0), IMAGE_FITS);
    struct hyrt_buffer *texels = roaming(true), *handle = keep(hyrt_buffer_create_image(texels, &image));
    assert_int_equal(try_run(A, "paint", N, BUFFERS(handle, NULL)), HYRT_OK);
    assert_int_equal(words(texels)[77], 0);
    assert_int_equal(word_at(texels, 77), 77);
}

static void only_what_was_printed_comes_back(void **state)
{
    (void)state;
    char printed[16] = "";
    int file = memfd_create("printed", 0), real = dup(STDOUT_FILENO);
    if (file < 0 || real < 0)
        abort();
    fflush(stdout);
    dup2(file, STDOUT_FILENO);
    stall("greet", 2, NULL);
    enqueue(A, "greet", 1, NULL, NULL);
    enqueue(A, "greet", 1, NULL, NULL);
    open_gate();
    dup2(real, STDOUT_FILENO);
    assert_int_equal(pread(file, printed, sizeof printed, 0), 8);
    assert_string_equal(printed, "hihihihi");
    expect_moves(A, 3 * 8, 3 * 8 + 4 * 12);
    close(file);
    close(real);
}

/* ---- Batches ---- */

static void launches_that_are_ready_go_together(void **state)
{
    (void)state;
    enum { COUNT = 100 };
    struct hyrt_buffer *buffer = roaming(true);
    struct hyrt_task tasks[COUNT] = {0};
    struct hyrt_signal *after[COUNT];
    stall("next", N, BUFFERS(buffer, buffer));
    for (size_t i = 0; i < COUNT; i++) {
        after[i] = &tasks[i].done;
        tasks[i] = (struct hyrt_task){.after = after + i - (i > 0), .after_count = i > 0, .is_timed = true};
        assert_int_equal(enqueue(A, "next", N, BUFFERS(buffer, buffer), &tasks[i]), HYRT_OK);
    }
    uint64_t opened = hyrt_now();
    open_gate();
    assert_int_equal(fake_gpus[A].batches, 3);
    assert_int_equal(word_at(buffer, 0), COUNT + 1);
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(tasks[i].done.value, 0);
        assert_in_range(tasks[i].start_ns, i ? tasks[i - 1].end_ns : opened, hyrt_now());
        assert_int_equal(tasks[i].end_ns - tasks[i].start_ns, FAKE_LAUNCH_NS);
    }
}

static void one_device_waits_for_another(void **state)
{
    (void)state;
    struct hyrt_buffer *buffer = roaming(true), *other = roaming(true);
    struct hyrt_task tasks[PLACE_COUNT] = {0};
    struct hyrt_signal *after[PLACE_COUNT];
    stall("next", N, BUFFERS(other, other));
    for (enum place place = A; place < PLACE_COUNT; place++) {
        after[place] = &tasks[place].done;
        tasks[place] = (struct hyrt_task){.after = after + place - (place > A), .after_count = place > A};
        enqueue(place, "next", N, BUFFERS(buffer, buffer), &tasks[place]);
    }
    assert_int_equal(fake_gpus[B].batches, 0);
    open_gate();
    assert_int_equal(outcome(HOST, &tasks[HOST]), HYRT_OK);
    assert_int_equal(words(buffer)[0], PLACE_COUNT);
}

static void a_users_packets_are_batched_and_translated(void **state)
{
    (void)state;
    struct hyrt_buffer *buffer = keep(hyrt_buffer_publish(hyrt_buffer_create_zeroed(SIZE)));
    struct hyrt_queue *queue =
        hyrt_queue_create_for_users(choice.agents[A], 4, &(struct hyrt_queue_client){0});
    struct hyrt_ring *ring = hyrt_queue_ring(queue);
    struct hyrt_signal left = {4};
    uint32_t *kernargs[4][2];
    for (size_t i = 0; i < 4; i++) {
        kernargs[i][0] = words(buffer) + i + 1;
        kernargs[i][1] = words(buffer) + i;
        ring->packets[i].dispatch =
            (struct aql_dispatch){AQL_KERNEL_DISPATCH,
                                  1,
                                  {1},
                                  .grid = {1},
                                  .kernel = hyrt_executable_find(executables[A], "next"),
                                  .kernarg = (void *)kernargs[i],
                                  .completion = &left};
    }
    hyrt_signal_store(&ring->doorbell, 3);
    hyrt_signal_wait(&left, HYRT_EQUAL, 0, HYRT_FOREVER);
    assert_memory_equal(words(buffer), ((uint32_t[]){0, 1, 2, 3, 4, 0}), 24);
    assert_int_equal(fake_gpus[A].batches, 1);
    expect_moves(A, SIZE, SIZE);
    hyrt_queue_stop(queue);
    hyrt_queue_release(queue);
}

/* ---- Failures ---- */

static void a_fault_names_its_line_and_stops_what_depends_on_it(void **state)
{
    (void)state;
    struct hyrt_buffer *buffer = roaming(true);
    struct hyrt_task trap = {.log = &run_log}, dependent = {.after = (struct hyrt_signal *[]){&trap.done}, 1};
    stall("next", N, BUFFERS(buffer, buffer));
    enqueue(A, "next", N, BUFFERS(buffer, buffer), NULL);
    enqueue(A, "trap", 1, NULL, &trap);
    enqueue(A, "next", N, BUFFERS(buffer, buffer), &dependent);
    open_gate();
    assert_int_equal(outcome(A, &trap), HYRT_KERNEL_FAILED);
    expect_in_log(&run_log, "trap.cl:77:");
    assert_int_equal(outcome(A, &dependent), HYRT_DEPENDENCY_FAILED);
    assert_int_equal(word_at(buffer, 0), 2);
}

static void a_kernel_beyond_the_device_is_refused_alone(void **state)
{
    (void)state;
    expect_in_log(&build_log, "warning: kernel 'halve' needs doubles, which fake:0 lacks");
    expect_in_log(&build_log, "warning: kernel 'look' needs signals");
    assert_int_equal(build_log.error_count, 0);
    assert_int_equal(try_run(A, "halve", 1, BUFFERS(NULL, NULL)), HYRT_BAD_PROGRAM);
    expect_in_log(&run_log, "error: kernel 'halve' needs doubles");

    static const char alone[] = "module &m:1:0:$full:$large:$default;"
                                "prog kernel &k() { group_u8 %g[2000]; st_group_u8 0, [%g]; ret; };";
    struct hyrt_executable *executable;
    assert_int_equal(hyrt_executable_create(choice.agents[A],
                                            &(struct hyrt_module){"m", alone, strlen(alone)}, 1, &executable,
                                            &run_log),
                     HYRT_BAD_PROGRAM);
    expect_in_log(&run_log, "error: kernel 'k' needs 2000 bytes of local memory, but the limit is 1024");
}

static void exhausted_memory_fails_one_launch(void **state)
{
    (void)state;
    struct hyrt_buffer *placed = roaming(true), *late = roaming(true);
    struct hyrt_task tasks[3] = {{0}, {.log = &run_log}};
    stall("next", N, BUFFERS(placed, placed));
    fake_gpus[A].attach_failure = HYRT_NO_MEMORY;
    for (size_t i = 0; i < 3; i++)
        enqueue(A, "next", N, BUFFERS(placed, i == 1 ? late : placed), &tasks[i]);
    open_gate();
    fake_gpus[A].attach_failure = HYRT_OK;
    assert_int_equal(outcome(A, &tasks[1]), HYRT_NO_MEMORY);
    expect_in_log(&run_log, "cannot place 1024 bytes on fake:0: out of memory");
    assert_int_equal(word_at(placed, 0), 3);
    next(A, late, placed);
    assert_int_equal(word_at(late, 0), 4);
}

static void a_lost_device_fails_its_work_and_whatever_needs_its_bytes(void **state)
{
    (void)state;
    struct hyrt_buffer *stranded = roaming(true), *safe = roaming(true);
    next(A, stranded, safe);
    fake_gpus[A].run_failure = fake_gpus[A].download_failure = HYRT_DEVICE_LOST;
    assert_int_equal(try_run(A, "next", N, BUFFERS(stranded, safe)), HYRT_DEVICE_LOST);
    expect_in_log(&run_log, "work on fake:0 has failed: the device has been lost");
    assert_int_equal(try_run(HOST, "next", N, BUFFERS(safe, stranded)), HYRT_DEVICE_LOST);
    assert_int_equal(try_run(B, "next", N, BUFFERS(safe, stranded)), HYRT_DEVICE_LOST);
    expect_in_log(&run_log, "cannot read 1024 bytes on fake:0");
    next(B, safe, safe);
    assert_int_equal(word_at(safe, 0), 1);
    fake_gpus[A].run_failure = fake_gpus[A].download_failure = HYRT_OK;
}

static void a_forked_child_has_lost_the_gpu(void **state)
{
    (void)state;
    struct hyrt_buffer *buffer = roaming(true);
    next(A, buffer, buffer);
    pid_t child = fork();
    if (!child) {
        queues[A] = hyrt_queue_create(choice.agents[A], 0);
        _exit(try_run(A, "next", N, BUFFERS(buffer, buffer)) != HYRT_DEVICE_LOST ||
              hyrt_buffer_fetch(&(struct hyrt_use){buffer, .access = HYRT_READ}, NULL) != HYRT_DEVICE_LOST);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_buffer_moves_only_when_needed),
        TEST(const_counts_unless_the_kernel_plainly_writes),
        TEST(devices_write_different_slices_at_once),
        TEST(the_hosts_commands_fetch_what_they_keep),
        TEST(the_host_and_devices_write_one_array_at_once),
        TEST(only_changes_are_sent_and_read_only_memory_is_not_written),
        TEST(two_buffers_over_one_array_agree),
        TEST(an_unknown_pointer_is_an_error),
        TEST(published_memory_is_attached_where_pointers_may_be_followed),
        TEST(variables_stay_on_the_device_with_its_addresses),
        TEST(an_image_is_given_the_devices_texels),
        TEST(only_what_was_printed_comes_back),
        TEST(launches_that_are_ready_go_together),
        TEST(one_device_waits_for_another),
        TEST(a_users_packets_are_batched_and_translated),
        TEST(a_fault_names_its_line_and_stops_what_depends_on_it),
        TEST(a_kernel_beyond_the_device_is_refused_alone),
        TEST(exhausted_memory_fails_one_launch),
        TEST(a_lost_device_fails_its_work_and_whatever_needs_its_bytes),
        TEST(a_forked_child_has_lost_the_gpu),
    };
    if (choose_devices("fake:0,fake:1,fake:2,interp", (const struct gpu_driver *[]){&fake_driver, NULL},
                       &choice, NULL))
        return 1;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
