/* rounds COUNT: so many rounds of opening, building, launching and releasing leave no more behind than the
 * first few. */
#include "faces.h"
#include "process.h"
#include "supply.h"
#include "unit.h"

#include <hsa/hsa.h>
#include <malloc.h>

/* What may come late, but only once: a thread's frame and stack, or a board of the pool. */
enum { SPARE_BLOCKS = 8, SPARE_PAGES = 256, SPARE_RESIDENT_PAGES = 256 };
enum { WARM_UP_ROUNDS = 100 };

static long round_count;

static long resident_pages(void)
{
    struct text numbers = {0};
    assert_int_equal(file_read("/proc/self/statm", &numbers), 0);
    long pages = strtol(strchrnul(numbers.chars, ' '), NULL, 10);
    text_free(&numbers);
    return pages;
}

/* Most are of the cheapest kind. One in a thousand is built from source and runs on the pool. */
static void run_rounds(long count)
{
    const struct program least = without_source(least_program());
    for (long round = 0; round < count; round++) {
        unsigned face = round % 13 < FACE_COUNT ? round % 13 : NATIVE;
        assert_int_equal(round % 1000 ? run_scenario(face, &least, GROUP_ITEMS)
                                      : run_scenario(face, full_program(), POOL_ITEMS),
                         RIGHT);
    }
}

static void memory_stays_flat(void **state)
{
    (void)state;
    assert_int_equal(hsa_init(),
                     HSA_STATUS_SUCCESS); /* or each round's shutdown would hide what it has left */
    run_rounds(WARM_UP_ROUNDS);
    struct holdings before = supply_holdings();
    long resident = resident_pages();
    size_t files = count_paths("/proc/self/fd/*");

    run_rounds(round_count);
    struct holdings after = supply_holdings();
    assert_in_range(after.blocks, 1, before.blocks + SPARE_BLOCKS);
    assert_in_range(after.mapped_pages, 0, before.mapped_pages + SPARE_PAGES);
    assert_int_equal(count_paths("/proc/self/fd/*"), files);
    if (!SANITIZED) /* the sanitizer keeps freed memory */
        assert_in_range(resident_pages(), 1, resident + SPARE_RESIDENT_PAGES);
    assert_int_equal(hsa_shut_down(), HSA_STATUS_SUCCESS);
}

int main(int argc, char **argv)
{
    round_count = strtol(argv[argc - 1], NULL, 10);
    /* Giving the top of the heap back after each round would take nearly half of the time. */
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
    const struct CMUnitTest tests[] = {cmocka_unit_test(memory_stays_flat)};
    return round_count > 0 ? cmocka_run_group_tests(tests, NULL, NULL) : 2;
}
