/* The cuda device, driven directly, on the simulated driver that STAND_IN_CUDA chooses. */
#include "base/clock.h"
#include "base/file.h"
#include "device/cuda/driver.h"
#include "finalize/ptx.h"
#include "runtime/gpu.h"
#include "stand_in/stand_in.h"
#include "unit.h"

#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) assert_int_equal(call, HYRT_OK)

enum { CELLS = 2048, TABLE = 2000, LAUNCH_FAILED = 719 };

static const struct hyrt_agent *agent;
static const struct gpu_ops *ops;
static struct text source;

struct call {
    const char *name;
    uint32_t grid[3], group[3], number, group_size;
};

static struct hyrt_executable *load(void)
{
    struct hyrt_executable *executable;
    OK(hyrt_executable_create(agent, &(struct hyrt_module){"kernels", source.chars, source.length}, 1,
                              &executable, NULL));
    return executable;
}

static enum hyrt_status record(struct gpu_stream *stream, const struct hyrt_executable *executable,
                               struct call call, uint64_t address)
{
    struct {
        uint64_t address;
        uint32_t number, table[TABLE];
    } arguments = {address, call.number, {0}};
    for (uint32_t i = 0; i < TABLE; i++)
        arguments.table[i] = i * i;
    struct launch launch = {.kernarg = &arguments, .dimensions = 3, .group_size = call.group_size};
    for (unsigned d = 0; d < 3; d++) {
        launch.grid[d] = MAX(call.grid[d], 1);
        launch.group[d] = MAX(call.group[d], 1);
        launch.group_count[d] = (uint32_t)divide_up(launch.grid[d], launch.group[d]);
    }
    return ops->record(stream, (const struct kernel *)hyrt_executable_find(executable, call.name), &launch,
                       &(uint64_t){0}, NULL);
}

/* It leaves nothing behind, even on failure. */
static enum hyrt_status run(const struct hyrt_executable *executable, struct call call, void *memory,
                            size_t size)
{
    struct gpu_block block;
    struct gpu_stream *stream;
    enum hyrt_status status = ops->attach(agent, memory, size, &block);
    if (status)
        return status;
    if (!block.is_shared)
        status = ops->upload(agent, &block, 0, memory, size);
    if (!status && !(status = ops->open_stream(agent, &stream))) {
        if (!(status = record(stream, executable, call, block.address)))
            status = ops->run(stream, &(struct gpu_outcome){0}, NULL);
        ops->close_stream(stream);
    }
    if (!status && !block.is_shared)
        status = ops->download(agent, &block, 0, memory, size);
    ops->detach(agent, &block);
    return status;
}

/* A wrong result is HYRT_KERNEL_FAILED. */
static enum hyrt_status advance(const struct hyrt_executable *executable, struct call call)
{
    uint32_t cells[CELLS], count = call.grid[0] * MAX(call.grid[1], 1) * MAX(call.grid[2], 1);
    for (uint32_t i = 0; i < CELLS; i++)
        cells[i] = 1;
    call.name = "advance";
    enum hyrt_status status = run(executable, call, cells, sizeof cells);
    for (uint32_t i = 0; i < CELLS && !status; i++)
        if (cells[i] != (i < count ? 3 + i + call.number : 1))
            status = HYRT_KERNEL_FAILED;
    return status;
}

static void it_says_how_it_shares_memory(void **state)
{
    (void)state;
    const char *setting = getenv("STAND_IN_CUDA"), *model = setting ? setting : "";
    unsigned sharing = agent->features & (HYRT_SHARED_MEMORY | HYRT_HOST_ADDRESSES | HYRT_SYSTEM_MEMORY);
    assert_int_equal(sharing, strstr(model, "coherent")     ? HYRT_SHARED_MEMORY | HYRT_HOST_ADDRESSES
                              : strstr(model, "integrated") ? HYRT_SHARED_MEMORY
                                                            : 0);
    assert_string_equal(agent->target, "ptx-sm_80");

    _Alignas(256) static char memory[512];
    struct gpu_block whole, part;
    OK(ops->attach(agent, memory, sizeof memory, &whole));
    OK(ops->attach(agent, memory + 77, 100, &part));
    assert_int_equal(whole.is_shared, sharing != 0);
    assert_int_equal(part.is_shared, (sharing & HYRT_HOST_ADDRESSES) != 0);
    assert_int_equal(part.address % 256, 77);
    if (!part.is_shared) {
        char back[4];
        OK(ops->upload(agent, &part, 95, "last", 5));
        OK(ops->download(agent, &part, 96, back, 4));
        assert_string_equal(back, "ast");
    }
    ops->detach(agent, &part);
    ops->detach(agent, &whole);
}

static void each_work_item_runs_once(void **state)
{
    OK(advance(*state, (struct call){.grid = {2000}, .group = {96}, .number = 5}));
    OK(advance(*state, (struct call){.grid = {2048}, .group = {1024}}));
    OK(advance(*state, (struct call){.grid = {13, 14, 11}, .group = {3, 3, 2}}));
    OK(advance(*state, (struct call){.grid = {5, 2}, .group = {8, 4}}));
}

static void many_shapes_take_few_modules(void **state)
{
    long before = stand_in_object_count();
    for (uint32_t items = 1; items <= 40; items++)
        OK(advance(*state, (struct call){.grid = {2 * items + 1}, .group = {items}}));
    assert_in_range(stand_in_object_count() - before, 2, 17);
}

static void a_batch_runs_in_order_with_an_outcome_for_each(void **state)
{
    uint32_t cell = 0, expected = 0;
    struct gpu_block block;
    struct gpu_stream *stream;
    struct gpu_outcome outcomes[GPU_BATCH_LIMIT];
    OK(ops->attach(agent, &cell, sizeof cell, &block));
    OK(block.is_shared ? HYRT_OK : ops->upload(agent, &block, 0, &cell, sizeof cell));
    OK(ops->open_stream(agent, &stream));
    for (uint32_t round = 0; round < 2; round++) {
        for (uint32_t i = 0; i < GPU_BATCH_LIMIT; i++) {
            OK(record(stream, *state, (struct call){i % 3 ? "advance" : "trap.if.odd", .number = i + round},
                      block.address));
            expected = i % 3 ? 3 * expected + i + round : expected;
        }
        OK(ops->run(stream, outcomes, NULL));
        for (uint32_t i = 0; i < GPU_BATCH_LIMIT; i++) {
            assert_int_equal(outcomes[i].fault >> 32, i % 3 == 0 && (i + round) % 2 ? i + round : 0);
            assert_in_range(outcomes[i].start_ns, i ? outcomes[i - 1].end_ns : 1, outcomes[i].end_ns);
        }
    }
    OK(block.is_shared ? HYRT_OK : ops->download(agent, &block, 0, &cell, sizeof cell));
    assert_int_equal(cell, expected);
    ops->close_stream(stream);
    ops->detach(agent, &block);
}

static void all_of_shared_memory_can_be_used(void **state)
{
    uint32_t cell = 0, size = agent->max_group_size;
    assert_true(size > 48 << 10);
    OK(run(*state, (struct call){"far_in_group", .number = size - 4, .group_size = size}, &cell,
           sizeof cell));
    assert_int_equal(cell, size - 4);
    assert_int_equal(run(*state, (struct call){"far_in_group", .group_size = size + 1}, &cell, sizeof cell),
                     HYRT_OVER_LIMIT);
}

static void arguments_may_be_large_and_indexed(void **state)
{
    uint32_t cells[2] = {0};
    OK(run(*state, (struct call){"many_arguments", .number = 1234}, cells, sizeof cells));
    assert_int_equal(cells[0], 1234 * 1234);
    assert_int_equal(cells[1], 1999 * 1999);
}

static void the_clock_is_the_systems(void **state)
{
    uint64_t slack = 10 * clock_frequency(), before = clock_ticks(), first = 0, second = 0;
    OK(run(*state, (struct call){.name = "read_clock"}, &first, sizeof first));
    OK(run(*state, (struct call){.name = "read_clock"}, &second, sizeof second));
    assert_in_range(first, before - MIN(slack, before), second - 1);
    assert_in_range(second, first, clock_ticks() + slack);
}

static void lanes_that_end_do_not_hold_up_a_barrier(void **state)
{
    uint32_t cells[70] = {0};
    OK(run(*state, (struct call){"count_the_rest", {70}, {70}, .number = 41}, cells, sizeof cells));
    for (uint32_t i = 0; i < COUNT_OF(cells); i++)
        assert_int_equal(cells[i], i < 32 ? 32 : i < 41 ? 9 : i < 64 ? 23 : 6);
}

static void the_hosts_rounding_does_not_reach_constants(void **state)
{
    uint32_t cell = 0;
    fesetround(FE_UPWARD);
    enum hyrt_status status = run(*state, (struct call){.name = "fold"}, &cell, sizeof cell);
    fesetround(FE_TONEAREST);
    OK(status);
    assert_int_equal(cell, 0x3f800000);
}

static void what_cannot_run_is_refused_when_it_is_built(void **state)
{
    const char *refusal = hyrt_executable_find(*state, "meet_in_part")->refusal;
    assert_non_null(refusal);
    assert_non_null(strstr(refusal, "kernel 'meet_in_part' waits at a fine-grained barrier"));
}

static void no_name_breaks_out(void **state)
{
    const struct hyrt_executable *executable = *state;
    struct hsail_kernel kernel = executable->program->kernels[0];
    struct arena arena = {0};
    struct text module = {0};
    struct ptx_entry entry;
    kernel.name = "a$\"()\n{\xff";
    assert_true(finalize_ptx(&arena, executable->program, &kernel, (struct gpu_shape){0}, &module, &entry,
                             NULL, &(struct diag){0}));
    assert_string_equal(entry.name, "hy_a$24$22$28$29$0a$7b$ff");
    assert_null(strpbrk(module.chars, "\"\xff"));
    text_free(&module);
    arena_free(&arena);
}

static void *advance_often(void *executable)
{
    uintptr_t failures = 0;
    for (uint32_t items = 1; items < 24; items++)
        failures += advance(executable, (struct call){.grid = {50}, .group = {items}}) != HYRT_OK;
    return (void *)failures;
}

static void any_thread_may_call(void **state)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, advance_often, *state), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *failures;
        assert_int_equal(pthread_join(threads[i], &failures), 0);
        assert_null(failures);
    }
}

/* A range that cannot be registered is copied instead, so a failure need not show. */
static void any_call_may_fail(void **state)
{
    (void)state;
    static const unsigned errors[][2] = {{CU_NO_MEMORY, HYRT_NO_MEMORY},
                                         {LAUNCH_FAILED, HYRT_DEVICE_LOST},
                                         {CU_BAD_PTX, HYRT_BAD_PROGRAM},
                                         {CU_NO_RESOURCES, HYRT_OVER_LIMIT}};
    const struct call call = {.grid = {100}, .group = {64}};
    long before = stand_in_object_count();
    unsigned reported = 0;
    for (unsigned successes = 0, has_failed = true; has_failed; successes++) {
        const unsigned *error = errors[successes % COUNT_OF(errors)];
        struct hyrt_executable *executable = load();
        stand_in_fail(NULL, successes, error[0]);
        enum hyrt_status status = advance(executable, call);
        has_failed = !stand_in_cancel_failure();
        if (status || (has_failed && agent->features & HYRT_HOST_ADDRESSES))
            assert_int_equal(status, error[1]);
        reported += status != HYRT_OK;
        OK(advance(executable, call));
        hyrt_executable_release(executable);
        assert_int_equal(stand_in_object_count(), before);
    }
    assert_in_range(reported, 15, 40);
}

static void a_wild_store_loses_the_device(void **state)
{
    struct gpu_stream *stream;
    struct diag log = {0};
    OK(ops->open_stream(agent, &stream));
    OK(record(stream, *state, (struct call){.name = "advance"}, 8));
    assert_int_equal(ops->run(stream, &(struct gpu_outcome){0}, &log), HYRT_DEVICE_LOST);
    assert_non_null(strstr(diag_string(&log), "illegal memory access"));
    ops->close_stream(stream);
    assert_int_equal(advance(*state, (struct call){.grid = {1}}), HYRT_DEVICE_LOST);
    diag_free(&log);
}

/* The first use makes the context, and may fail too. */
static int open_device(void **state)
{
    (void)state;
    const struct hyrt_agent *const *agents;
    struct gpu_stream *stream;
    OK(hyrt_agents(&agents, &(uint32_t){0}, NULL));
    agent = agents[0];
    ops = agent->ops->gpu;
    assert_int_equal(stand_in_object_count(), 0);
    stand_in_fail("cuDevicePrimaryCtxRetain", 0, CU_NO_MEMORY);
    assert_int_equal(ops->open_stream(agent, &stream), HYRT_NO_MEMORY);
    OK(ops->open_stream(agent, &stream));
    ops->close_stream(stream);
    return file_read("kernels.hsail", &source);
}

static int load_kernels(void **state)
{
    *state = load();
    return 0;
}

/* Only the stream for copies outlives them. */
static int release_kernels(void **state)
{
    hyrt_executable_release(*state);
    assert_int_equal(stand_in_object_count(), 1);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, load_kernels, release_kernels)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(it_says_how_it_shares_memory),
        TEST(each_work_item_runs_once),
        TEST(many_shapes_take_few_modules),
        TEST(a_batch_runs_in_order_with_an_outcome_for_each),
        TEST(all_of_shared_memory_can_be_used),
        TEST(arguments_may_be_large_and_indexed),
        TEST(the_clock_is_the_systems),
        TEST(lanes_that_end_do_not_hold_up_a_barrier),
        TEST(the_hosts_rounding_does_not_reach_constants),
        TEST(what_cannot_run_is_refused_when_it_is_built),
        TEST(no_name_breaks_out),
        TEST(any_thread_may_call),
        TEST(any_call_may_fail),
        TEST(a_wild_store_loses_the_device), /* for good, so it is the last */
    };
    return cmocka_run_group_tests(tests, open_device, NULL);
}
