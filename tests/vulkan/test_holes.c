#include "device/vulkan/holes.h"
#include "unit.h"

#include <string.h>

enum { BASE = 1000, ROOM = 300 };

/* The lowest place with so many free units, or -1. */
static int first_fit(const uint8_t is_taken[ROOM], unsigned size)
{
    for (unsigned at = 0; at + size <= ROOM; at++)
        if (!memchr(is_taken + at, 1, size))
            return (int)at;
    return -1;
}

static void agrees_with_a_map_of_every_unit(void **state)
{
    (void)state;
    struct holes holes;
    uint8_t is_taken[ROOM] = {0};
    struct hole pieces[64] = {0};
    assert_true(holes_start(&holes, (struct hole){BASE, BASE + ROOM}));
    for (uint32_t round = 0, random = 1; round < 20000; round++) {
        random = random * 1664525 + 1013904223;
        struct hole *piece = &pieces[random >> 26];
        unsigned size = piece->end ? (unsigned)(piece->end - piece->start) : 1 + (random >> 16) % 20;
        if (piece->end) {
            holes_give_back(&holes, piece->start, size);
            memset(&is_taken[piece->start - BASE], 0, size);
            piece->end = 0;
        } else if (holes_take(&holes, size, &piece->start)) {
            assert_int_equal(piece->start, BASE + first_fit(is_taken, size));
            memset(&is_taken[piece->start - BASE], 1, size);
            piece->end = piece->start + size;
        } else {
            assert_int_equal(first_fit(is_taken, size), -1);
        }
        assert_true(holes.count <= holes.taken_count + 1 && holes.count <= holes.capacity);
    }
    holes_free(&holes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_map_of_every_unit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
