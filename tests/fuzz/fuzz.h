/* What the targets share. A fault is a sanitizer's report or a failed assertion. */
#pragma once

#include "base/arena.h"

#include <assert.h>
#include <string.h>

/* NOLINTBEGIN(readability-identifier-naming): libFuzzer's interface */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);
/* NOLINTEND(readability-identifier-naming) */

struct dice {
    uint64_t state;
};

/* A number below `count`, by SplitMix64. */
static inline uint32_t roll(struct dice *dice, size_t count)
{
    assert(count);
    uint64_t bits = dice->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (uint32_t)((bits ^ bits >> 31) % count);
}

static inline bool one_in(struct dice *dice, unsigned count)
{
    return roll(dice, count) == 0;
}

#define PICK(dice, array) ((array)[roll(dice, COUNT_OF(array))])

/* Small, or next to a power of two. */
static inline uint64_t awkward_number(struct dice *dice)
{
    uint64_t number = one_in(dice, 2) ? roll(dice, 18) : (UINT64_C(1) << roll(dice, 64)) + roll(dice, 3) - 1;
    return one_in(dice, 6) ? -number : number;
}
