/* Cuts the structured program into regions: the longest runs of blocks that hold no barrier inside and no
 * part of a construct that does. */
#include "simt/plan.h"

static bool is_barrier(const struct ir_func *fn, const struct ir_block *block)
{
    return block->insts.count && ir_at(fn, VEC_LAST(block->insts))->op == OP_BARRIER;
}

void find_regions(struct plan *plan)
{
    const struct ir_func *fn = plan->fn;
    uint32_t count = fn->blocks.count;
    uint32_t *barriers_before = ARENA_ARRAY(fn->arena, uint32_t, count + 1);
    for (uint32_t b = 0; b < count; b++)
        barriers_before[b + 1] = barriers_before[b] + is_barrier(fn, ir_block_at(fn, b));

    bool *starts = ARENA_ARRAY(fn->arena, bool, count + 1);
    plan->region_of = ARENA_ARRAY(fn->arena, uint32_t, count);
    plan->regions.count = 0;
    for (uint32_t b = 0; b < count; b++) {
        const struct ir_block *block = ir_block_at(fn, b);
        starts[b + 1] |= is_barrier(fn, block);
        if (is_loop_header(block) && barriers_before[block->latch] != barriers_before[b])
            starts[b] = starts[block->latch + 1] = true;
        if (is_if_head(block) && barriers_before[block->merge] != barriers_before[b])
            starts[b + 1] = starts[block->succs[1]] = starts[block->merge] = true;

        if (b == 0 || starts[b])
            VEC_PUSH(fn->arena, plan->regions, {.first = b, .across = 1, .down = 1});
        VEC_LAST(plan->regions).end = b + 1;
        plan->region_of[b] = plan->regions.count - 1;
    }
}

/* Does every branch from one region to another go the same way for the whole group? */
bool barriers_are_uniform(const struct plan *plan)
{
    VEC_FOR_EACH (region, plan->regions)
        if (varies(plan, ir_block_at(plan->fn, region->end - 1)->condition))
            return false;
    return true;
}
