/* Which of two lanes that wait at different places must go first, so that they meet again as early as
 * the program allows. Block numbers alone cannot tell: a loop's exit may come before its body. */
#pragma once

#include "ir/ir.h"

/* A loop is named by its first block, and holds the later blocks that lead back to it. */
struct loop_nest {
    int32_t *loop_of;   /* for each block, the innermost loop, or OUTSIDE_LOOPS */
    int32_t *parent_of; /* for each loop */
};

enum { OUTSIDE_LOOPS = -1 };

struct place {
    int32_t loop;
    uint64_t step; /* rises through one trip of that loop */
};

struct loop_nest interp_find_loops(struct arena *arena, const struct ir_func *fn);

static inline struct place place_in_block(const struct loop_nest *nest, uint32_t block, uint32_t index)
{
    return (struct place){nest->loop_of[block], (uint64_t)block << 32 | index};
}

static inline struct place place_after_trip(uint32_t header)
{
    return (struct place){(int32_t)header, UINT64_MAX};
}

/* Negative if a comes first, 0 if they are one place. */
int interp_compare_places(const struct loop_nest *nest, struct place a, struct place b);
