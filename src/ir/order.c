#include "ir/order.h"

/* Walks back from the edges that return to `header`, through no earlier block. */
static void claim_body(struct arena *arena, const struct ir_func *fn, struct ir_loop_nest *nest,
                       uint32_t header, ir_index_vec *pending)
{
    VEC_PUSH(arena, *pending, header);
    while (pending->count) {
        struct ir_block *block = ir_block_at(fn, VEC_POP(*pending));
        VEC_FOR_EACH (pred, block->preds) {
            if (*pred < header || nest->loop_of[*pred] == (int32_t)header)
                continue;
            nest->loop_of[*pred] = (int32_t)header;
            VEC_PUSH(arena, *pending, *pred);
        }
    }
}

struct ir_loop_nest ir_find_loops(struct arena *arena, const struct ir_func *fn)
{
    uint32_t count = fn->blocks.count;
    struct ir_loop_nest nest = {ARENA_ARRAY(arena, int32_t, count), ARENA_ARRAY(arena, int32_t, count)};
    ir_index_vec pending = {0};

    for (uint32_t block = 0; block < count; block++)
        nest.loop_of[block] = IR_OUTSIDE_LOOPS;
    /* Outer loops come first, and inner ones take blocks from them. */
    for (uint32_t header = 0; header < count; header++) {
        nest.parent_of[header] = nest.loop_of[header];
        claim_body(arena, fn, &nest, header, &pending);
    }
    return nest;
}

int ir_compare_places(const struct ir_loop_nest *nest, struct ir_place a, struct ir_place b)
{
    /* Seen from outside, all of a loop stands at its first block. The later loop cannot hold the other. */
    while (a.loop != b.loop) {
        struct ir_place *inner = a.loop > b.loop ? &a : &b;
        *inner = (struct ir_place){nest->parent_of[inner->loop], (uint64_t)inner->loop << 32};
    }
    return (a.step > b.step) - (a.step < b.step);
}
