/* Kernels through libhalyard.so, on the device that the environment names. Its argument is kernels.hsail. */
#include "base/file.h"
#include "device/cpu/trial.h"
#include "runtime/runtime.h"
#include "unit.h"

#include <dirent.h>
#include <fenv.h>
#include <stdlib.h>
#include <string.h>

static const struct hyrt_agent *agent;
static struct hyrt_executable *executable;
static struct hyrt_queue *queue;
static const char *module_path;

static int open_module(void **state)
{
    (void)state;
    const struct hyrt_agent *const *agents;
    uint32_t count;
    struct text text = {0};
    struct diag log = {0};
    assert_int_equal(hyrt_agents(&agents, &count, NULL), HYRT_OK);
    assert_int_equal(file_read(module_path, &text), 0);
    agent = agents[0];
    hyrt_executable_create(agent, &(struct hyrt_module){module_path, text.chars, text.length}, 1, &executable,
                           &log);
    text_free(&text);
    assert_string_equal(diag_string(&log), "");
    queue = hyrt_queue_create(agent, 0);
    return 0;
}

static int close_module(void **state)
{
    (void)state;
    hyrt_queue_release(queue);
    hyrt_executable_release(executable);
    return 0;
}

static enum hyrt_status enqueue(const char *name, struct hyrt_range range, const struct hyrt_arg *args,
                                struct hyrt_task *task)
{
    return hyrt_enqueue_kernel(queue, hyrt_executable_find(executable, name), &range, args, task, NULL);
}

static void run(const char *name, struct hyrt_range range, const struct hyrt_arg *args)
{
    struct hyrt_task task = {0};
    assert_int_equal(enqueue(name, range, args, &task), HYRT_OK);
    hyrt_queue_wait(queue, &task);
    assert_int_equal(task.done.value, 0);
}

static int count_threads(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/task");
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    if (folder)
        closedir(folder);
    return count - UNDER_QEMU; /* which has one of its own */
}

static void a_short_launch_starts_no_thread(void **state)
{
    (void)state;
    assert_int_equal(count_threads(), 1);
    if (strcmp(agent->id, "cpu") != 0)
        return;
    uint32_t counts[4] = {0}, *address = counts;
    assert_int_equal(
        enqueue("visit", (struct hyrt_range){1, .grid = {4}}, &(struct hyrt_arg){.bytes = &address}, NULL),
        HYRT_OK);
    assert_int_equal(counts[3], 4);
    assert_int_equal(count_threads(), 1);
}

static const struct hyrt_range ranges[] = {
    {1, .grid = {1}},
    {1, .grid = {10007}},
    {1, .grid = {40000}, .group = {256}},
    {2, .grid = {64, 64}, .group = {8, 8}},
    {2, .grid = {3, 200}, .group = {1, 64}},
    {2, .grid = {50, 30}, .group = {12, 4}},
    {2, .grid = {5, 9}, .group = {16, 2}},
    {3, .grid = {37, 11, 7}, .group = {8, 4, 2}},
};

/* With one element to spare. */
static uint32_t *run_on_zeros(const char *name, const struct hyrt_range *range, size_t *count)
{
    *count = range->grid[0] * MAX(range->grid[1], 1) * MAX(range->grid[2], 1);
    uint32_t *elements = calloc(*count + 1, sizeof *elements);
    run(name, *range, &(struct hyrt_arg){.bytes = (const void *)&elements});
    assert_int_equal(elements[*count], 0);
    return elements;
}

static void each_work_item_runs_once(void **state)
{
    (void)state;
    for (size_t r = 0, count; r < COUNT_OF(ranges); r++) {
        uint32_t *counts = run_on_zeros("visit", &ranges[r], &count);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(counts[i], i + 1);
        free(counts);
    }
}

/* The rivals' code is generated when their trial begins, which is how we know of it. */
static void each_work_item_runs_once_while_widths_are_tried(void **state)
{
    if (strcmp(agent->id, "cpu") != 0 || getenv("HALYARD_WIDTH"))
        return;
    /* On a busy machine, an earlier test may have run for long enough to begin this kernel's trial. */
    close_module(state);
    open_module(state);
    enum { ITEMS = 512 * 256 + 5, LEAST_LAUNCH_NS = 1000, LAUNCHES_AFTER = 100 };
    uint32_t *counts = calloc(ITEMS, sizeof *counts), launches = 0, tried_at = 0;
    uint64_t finalize_ns = 0;
    for (; !tried_at || launches < tried_at + LAUNCHES_AFTER; launches++) {
        struct hyrt_task task = {0};
        /* The trial is due after a multiple of the time that finalizing took, however much that was. */
        if (!tried_at)
            assert_in_range(launches, 0, divide_up(TRIAL_PATIENCE * finalize_ns, LEAST_LAUNCH_NS));
        enqueue("visit", (struct hyrt_range){1, .grid = {ITEMS}, .group = {256}},
                &(struct hyrt_arg){.bytes = (const void *)&counts}, &task);
        hyrt_queue_wait(queue, &task);
        tried_at = task.finalize_ns ? launches : tried_at;
        finalize_ns += task.finalize_ns;
    }
    for (uint32_t i = 0; i < ITEMS; i++)
        assert_int_equal(counts[i], (i + 1) * launches);
    free(counts);
}

static void groups_at_the_edges_are_smaller(void **state)
{
    (void)state;
    for (const struct hyrt_range *range = ranges; range < ranges + COUNT_OF(ranges); range++) {
        size_t count;
        uint32_t *sizes = run_on_zeros("measure", range, &count);
        for (size_t i = 0; i < count; i++) {
            uint64_t expected = 1;
            for (uint64_t d = 0, rest = i; d < range->dimensions; rest /= range->grid[d++]) {
                uint64_t group = MAX(range->group[d], 1); /* the grids with none are prime */
                expected *= MIN(group, range->grid[d] - rest % range->grid[d] / group * group);
            }
            assert_int_equal(sizes[i], expected);
        }
        free(sizes);
    }
}

static void a_group_may_wait_for_the_host_and_for_earlier_groups(void **state)
{
    (void)state;
    enum { GROUPS = 100 };
    _Atomic uint32_t cells[GROUPS + 1] = {0};
    const void *address = cells;
    struct hyrt_task task = {0};
    enqueue("relay", (struct hyrt_range){1, .grid = {GROUPS}, .group = {1}},
            &(struct hyrt_arg){.bytes = &address}, &task);
    cells[0] = 1;
    assert_int_equal(hyrt_signal_wait(&task.done, HYRT_LESS, 1, HYRT_FOREVER), 0);
    assert_int_equal(cells[GROUPS], GROUPS + 1);
}

static void repeat(float *sums, uint64_t size, float step, uint32_t count)
{
    run("repeat", (struct hyrt_range){1, .grid = {size}, .group = {16}},
        (struct hyrt_arg[]){{.bytes = (const void *)&sums}, {.bytes = &step}, {.bytes = &count}});
}

static void a_kernel_that_was_short_may_turn_out_long(void **state)
{
    (void)state;
    static float sums[512];
    for (int round = 0; round < 20; round++)
        repeat(sums, COUNT_OF(sums), 1, 1);
    repeat(sums, COUNT_OF(sums), 1, 2000);
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        assert_int_equal((int)sums[i], 2020);
}

static void the_hosts_rounding_mode_is_neither_used_nor_lost(void **state)
{
    (void)state;
    float sum = 1;
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    repeat(&sum, 1, 0x1p-30F, 3);
    int raised = fetestexcept(FE_ALL_EXCEPT);
    volatile float tiny = 0x1p-30F;
    volatile float hosts_sum = 1 + tiny;
    fesetround(FE_TONEAREST);
    assert_true(sum == 1);
    assert_true(hosts_sum > 1);
    assert_int_equal(raised, 0);
}

static void group_memory_and_the_offset_are_laid_out(void **state)
{
    (void)state;
    struct hyrt_buffer *out = hyrt_buffer_create(16);
    struct hyrt_arg args[] = {{.buffer = out}, {.group_size = 130}, {.group_size = 4}};
    struct hyrt_range range = {2, .grid = {1, 1}, .offset = {5, 6, 7}};
    run("layout", range, args);
    assert_memory_equal(hyrt_buffer_memory(out), ((uint32_t[]){128, 384, 6, 0}), 16);
    assert_int_equal(hyrt_kernel_group_size(hyrt_executable_find(executable, "layout"), args), 388);
    args[1].group_size = SIZE_MAX;
    assert_int_equal(enqueue("layout", range, args, NULL), HYRT_OVER_LIMIT);
    hyrt_buffer_release(out);
}

static void bad_ranges_are_refused_and_empty_ones_do_nothing(void **state)
{
    (void)state;
    static const struct {
        struct hyrt_range range;
        enum hyrt_status status;
    } cases[] = {
        {{0, .grid = {1}}, HYRT_BAD_GRID},
        {{4, .grid = {1, 1, 1}}, HYRT_BAD_GRID},
        {{1, .grid = {UINT64_C(1) << 32}}, HYRT_BAD_GRID},
        {{3, .grid = {UINT32_MAX, UINT32_MAX, UINT32_MAX}}, HYRT_BAD_GRID},
        {{1, .grid = {1}, .group = {65537}}, HYRT_BAD_GROUP},
        {{2, .grid = {1, 1}, .group = {1, 0}}, HYRT_BAD_GROUP},
        {{2, .grid = {1, 1}, .group = {128, 128}}, HYRT_BAD_GROUP},
        {{2, .grid = {5, 0}}, HYRT_OK},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(enqueue("visit", cases[i].range, &(struct hyrt_arg){0}, NULL), cases[i].status);
    hyrt_queue_wait(queue, NULL);
    assert_int_equal(hyrt_queue_take_failure(queue), HYRT_OK);
}

static void a_user_writes_a_dispatch_packet(void **state)
{
    (void)state;
    uint32_t counts[100] = {0};
    _Alignas(16) uint32_t *kernarg[2] = {counts};
    struct hyrt_signal done = {1};
    struct hyrt_queue *own = hyrt_queue_create_for_users(agent, 2, &(struct hyrt_queue_client){0});
    struct hyrt_ring *ring = hyrt_queue_ring(own);
    ring->packets[ring->write_index++].dispatch = (struct aql_dispatch){
        .header = AQL_KERNEL_DISPATCH,
        .setup = 1,
        .group = {32},
        .grid = {COUNT_OF(counts)},
        .kernel = hyrt_executable_find(executable, "visit"),
        .kernarg = (const void *)kernarg,
        .completion = &done,
    };
    hyrt_signal_store(&ring->doorbell, 0);
    hyrt_signal_wait(&done, HYRT_EQUAL, 0, HYRT_FOREVER);
    assert_int_equal(counts[99], 100);
    hyrt_queue_stop(own);
    hyrt_queue_release(own);
}

static void no_page_is_both_writable_and_executable(void **state)
{
    (void)state;
    struct text maps = {0};
    assert_int_equal(file_read("/proc/self/maps", &maps), 0);
    assert_null(strstr(maps.chars, " rwx"));
    text_free(&maps);
}

int main(int argc, char **argv)
{
    module_path = argv[argc - 1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_launch_starts_no_thread),
        cmocka_unit_test(each_work_item_runs_once),
        cmocka_unit_test(each_work_item_runs_once_while_widths_are_tried),
        cmocka_unit_test(groups_at_the_edges_are_smaller),
        cmocka_unit_test(a_group_may_wait_for_the_host_and_for_earlier_groups),
        cmocka_unit_test(a_kernel_that_was_short_may_turn_out_long),
        cmocka_unit_test(the_hosts_rounding_mode_is_neither_used_nor_lost),
        cmocka_unit_test(group_memory_and_the_offset_are_laid_out),
        cmocka_unit_test(bad_ranges_are_refused_and_empty_ones_do_nothing),
        cmocka_unit_test(a_user_writes_a_dispatch_packet),
        cmocka_unit_test(no_page_is_both_writable_and_executable),
    };
    return cmocka_run_group_tests(tests, open_module, close_module);
}
