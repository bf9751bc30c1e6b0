/* Which of two lanes that wait at different places must go first, so that they meet again as early as
 * the program allows. Block numbers alone cannot tell: a loop's exit may come before its body. */
#pragma once

#include "ir/ir.h"

/* A loop is named by its first block, and holds the later blocks that lead back to it. */
struct ir_loop_nest {
    int32_t *loop_of;   /* for each block, the innermost loop, or IR_OUTSIDE_LOOPS */
    int32_t *parent_of; /* for each loop */
};

enum { IR_OUTSIDE_LOOPS = -1 };

struct ir_place {
    int32_t loop;
    uint64_t step; /* rises through one trip of that loop */
};

struct ir_loop_nest ir_find_loops(struct arena *arena, const struct ir_func *fn);

static inline struct ir_place ir_place_in_block(const struct ir_loop_nest *nest, uint32_t block,
                                                uint32_t index)
{
    return (struct ir_place){nest->loop_of[block], (uint64_t)block << 32 | index};
}

static inline struct ir_place ir_place_after_trip(uint32_t header)
{
    return (struct ir_place){(int32_t)header, UINT64_MAX};
}

/* Negative if a comes first, 0 if they are one place. */
int ir_compare_places(const struct ir_loop_nest *nest, struct ir_place a, struct ir_place b);
