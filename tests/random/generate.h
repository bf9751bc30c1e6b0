/* Random HSAIL kernels whose results are fully defined: they end, have no races, and never let an
 * unspecified value or a NaN's bits reach memory that is compared exactly. */
#pragma once

#include "base/arena.h"
#include "ir/launch.h"

enum {
    OUTPUT_COUNT = 8,
    KNOWN_COUNT = 4,
    INPUT_SIZE = 1 << 17,
    MAX_OUTPUT_SIZE = 1 << 18,
    MAX_PARTS = 16384,
};

/* The input repeats just below these distances from its start, where a 32-bit index is about to wrap. */
#define BYTE_WRAP_DISTANCE (UINT64_C(1) << 32)
#define WORD_WRAP_DISTANCE (UINT64_C(1) << 34)

/* The kernarg segment of every random kernel. */
struct random_arguments {
    const void *input;
    void *outputs[OUTPUT_COUNT];
    uint32_t known[KNOWN_COUNT]; /* numbers that the generator knows and the finalizer does not */
    uint32_t dynamic_group_at;
    uint64_t global_offset[3];
};

enum content { CONTENT_BITS, CONTENT_FLOATS, CONTENT_APPROXIMATIONS };

struct random_output {
    enum content content;
    uint32_t size, element_size;
    uint32_t misalignment;
};

struct random_kernel {
    const char *text;
    struct launch launch;              /* but for its addresses and sizes of memory */
    struct random_arguments arguments; /* but for the addresses */
    struct random_output outputs[OUTPUT_COUNT];
    uint32_t dynamic_group_size;
    uint32_t part_count;
};

/* A kernel is made of numbered parts, and stays well defined without any of them. `dropped` has
 * MAX_PARTS flags. One that is for a GPU reads none of the input's repetitions. */
struct random_kernel generate_kernel(struct arena *arena, uint64_t seed, const bool *dropped,
                                     bool is_for_gpu);

/* SplitMix64. */
static inline uint64_t next_random(uint64_t *state)
{
    uint64_t x = *state += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}
