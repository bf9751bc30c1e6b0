#include "runtime/pool.h"
#include "unit.h"

#include <sched.h>
#include <stdlib.h>

enum { UNITS = 5 };

struct counting_job {
    struct job job;
    _Atomic uint8_t *runs; /* of each piece, or NULL */
    _Atomic uint64_t piece_count, first_sum;
    struct hyrt_signal done;
};

static void count_pieces(struct job *job, uint64_t first, uint64_t count, uint32_t unit)
{
    struct counting_job *counting = (struct counting_job *)job;
    counting->piece_count += unit < UNITS ? count : 0;
    counting->first_sum += (first + count) * (first + count) - first * first; /* telescopes */
    for (uint64_t piece = first; counting->runs && piece < first + count; piece++) {
        while (job->is_ordered && piece && !counting->runs[piece - 1])
            sched_yield();
        counting->runs[piece]++;
    }
}

static void finish(struct job *job)
{
    hyrt_signal_store(&((struct counting_job *)job)->done, 0);
}

static bool never(const void *context)
{
    (void)context;
    return false;
}

static void run_job(struct counting_job *counting, bool helps)
{
    counting->job.finish = finish;
    counting->done.value = 1;
    assert_true(pool_post(&counting->job));
    if (helps)
        pool_help(&counting->job, never, NULL);
    hyrt_signal_wait(&counting->done, HYRT_EQUAL, 0, HYRT_FOREVER);
}

static void check_each_runs_once(uint64_t count, bool is_ordered, bool helps)
{
    struct counting_job counting = {{.run = count_pieces, .count = count, .is_ordered = is_ordered},
                                    .runs = calloc(count, 1)};
    run_job(&counting, helps);
    assert_int_equal(counting.piece_count, count);
    for (uint64_t piece = 0; piece < count; piece++)
        assert_int_equal(counting.runs[piece], 1);
    free(counting.runs);
}

static void every_piece_runs_once(void **state)
{
    (void)state;
    for (uint64_t count = 1; count < 200000; count += 1 + count / 8)
        check_each_runs_once(count, false, count % 2);
}

static void a_piece_may_wait_for_the_one_before(void **state)
{
    (void)state;
    for (uint64_t count = 1; count < 600; count += 1 + count)
        check_each_runs_once(count, true, count % 3);
}

static void a_job_may_have_more_pieces_than_32_bits_count(void **state)
{
    (void)state;
    uint64_t count = (UINT64_C(1) << 45) + 12345;
    struct counting_job counting = {.job = {.run = count_pieces, .first = 7, .count = count}};
    run_job(&counting, true);
    assert_int_equal(counting.piece_count, count);
    assert_int_equal(counting.first_sum, (count + 7) * (count + 7) - 7 * 7);
}

/* No piece ends until so many have started, each of which takes a thread. */
static void meet(struct job *job, uint64_t first, uint64_t count, uint32_t unit)
{
    (void)first, (void)unit;
    struct counting_job *counting = (struct counting_job *)job;
    counting->piece_count += count;
    while (counting->piece_count < UNITS)
        sched_yield();
}

static void all_units_work_even_if_no_host_waits(void **state)
{
    (void)state;
    struct counting_job counting = {.job = {.run = meet, .count = UNITS}};
    run_job(&counting, false);
    assert_int_equal(counting.piece_count, UNITS);
}

/* The first piece ends only after all the others, so the rest of its range must be stolen. */
static void hold_up_first(struct job *job, uint64_t first, uint64_t count, uint32_t unit)
{
    (void)unit;
    struct counting_job *counting = (struct counting_job *)job;
    counting->piece_count += count;
    while (first == 0 && counting->piece_count < job->count)
        sched_yield();
    if (first == 0)
        counting->first_sum = count;
}

static void a_slow_thread_has_its_range_stolen(void **state)
{
    (void)state;
    struct counting_job counting = {.job = {.run = hold_up_first, .count = 1000 * UNITS}};
    run_job(&counting, true);
    assert_in_range(counting.first_sum, 1, 100);
}

int main(void)
{
    pool_set_size(UNITS);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_piece_runs_once),
        cmocka_unit_test(a_piece_may_wait_for_the_one_before),
        cmocka_unit_test(a_job_may_have_more_pieces_than_32_bits_count),
        cmocka_unit_test(all_units_work_even_if_no_host_waits),
        cmocka_unit_test(a_slow_thread_has_its_range_stolen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
