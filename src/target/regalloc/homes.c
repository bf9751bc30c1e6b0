/* Spill slots. A spilled phi shares one with its inputs where it can, which saves copying from memory
 * to memory; and a slot is used again once its values are dead. */
#include "target/regalloc/regalloc.h"

#include <stdlib.h>

static bool is_live_at_def(const struct regalloc *ra, mach_value value, const struct life *other)
{
    const struct life *life = &ra->lives[value];
    if (life->def_at >= other->def_at)
        return life->def_at == other->def_at;
    if (is_live_out(ra, other->def_block, value))
        return true;
    uint32_t low = life->first_use, high = life->end_use;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ra->uses[middle].at > other->def_at)
            high = middle;
        else
            low = middle + 1;
    }
    return low < life->end_use && ra->uses[low].at <= ra->facts[other->def_block].end;
}

static bool can_share(const struct regalloc *ra, mach_value first, mach_value second)
{
    enum { MAX_PAIRS = 64 };
    unsigned pairs = 0;
    for (mach_value a = first; a; a = ra->lives[a].next_sharer)
        for (mach_value b = second; b; b = ra->lives[b].next_sharer)
            if (++pairs > MAX_PAIRS || is_live_at_def(ra, a, &ra->lives[b]) ||
                is_live_at_def(ra, b, &ra->lives[a]))
                return false;
    return true;
}

static void try_sharing(struct regalloc *ra, mach_value phi, mach_value input)
{
    mach_value leader = ra->lives[phi].leader, other = ra->lives[input].leader;
    if (leader == other || !has_definition(ra, input) ||
        mach_info(ra->fn, phi)->size != mach_info(ra->fn, input)->size || !can_share(ra, leader, other))
        return;
    mach_value last = other;
    for (mach_value value = other; value; value = ra->lives[value].next_sharer) {
        ra->lives[value].leader = leader;
        last = value;
    }
    ra->lives[last].next_sharer = ra->lives[leader].next_sharer;
    ra->lives[leader].next_sharer = other;
}

void regalloc_share_homes(struct regalloc *ra)
{
    for (uint32_t b = ra->fn->block_count; b-- > 0;) {
        const struct mach_block *block = &ra->fn->blocks[b];
        for (const struct mach_phi *phi = block->phis; phi < block->phis + block->phi_count; phi++)
            for (uint32_t i = block->pred_count; i-- > 0 && !mach_is_reg(phi->place);)
                try_sharing(ra, phi->def, phi->inputs[i]);
    }
}

/* A slot is taken or given back. */
struct event {
    uint32_t time; /* twice the position, and one more for giving back */
    mach_value leader;
};

static int earliest_first(const void *left, const void *right)
{
    const struct event *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return a->leader < b->leader ? -1 : 1;
}

/* Widens a range of positions to all where the value's home may be touched. */
static void cover(const struct regalloc *ra, mach_value value, uint32_t *start, uint32_t *end)
{
    const struct life *life = &ra->lives[value];
    uint32_t last = life->first_use < life->end_use ? ra->uses[life->end_use - 1].at : life->def_at;
    if (life->last_block > life->def_block)
        last = ra->facts[life->last_block].end;
    if (!life->def_at) /* it parks registers, anywhere */
        last = ra->facts[ra->fn->block_count - 1].end;
    *start = MIN(*start, life->def_at);
    *end = MAX(*end, last);
    if (life->def_at != ra->facts[life->def_block].start)
        return;
    const struct mach_block *block = &ra->fn->blocks[life->def_block];
    for (uint32_t i = 0; i < block->pred_count; i++) {
        *start = MIN(*start, ra->facts[block->preds[i]].end);
        *end = MAX(*end, ra->facts[block->preds[i]].end);
    }
}

void regalloc_place_homes(struct regalloc *ra)
{
    struct mach_func *fn = ra->fn;
    VEC(struct event) events = {0};
    uint32_t mark = new_mark(ra);
    for (mach_value value = 1; value < fn->values.count; value++) {
        mach_value leader = ra->lives[value].leader;
        if (!ra->lives[value].needs_home || ra->lives[leader].mark == mark)
            continue;
        ra->lives[leader].mark = mark;
        uint32_t start = UINT32_MAX, end = 0;
        for (mach_value sharer = leader; sharer; sharer = ra->lives[sharer].next_sharer)
            cover(ra, sharer, &start, &end);
        VEC_PUSH(ra->arena, events, {2 * start, leader});
        VEC_PUSH(ra->arena, events, {2 * end + 1, leader});
    }
    if (events.count)
        qsort(events.items, events.count, sizeof *events.items, earliest_first);

    /* Slots are cut from lines of 64 bytes, which keeps each aligned without padding. */
    enum { LINE = 64, LOG2_LINE = 6 };
    VEC(uint32_t) spare[LOG2_LINE + 1] = {{0}};
    fn->frame_size = (uint32_t)round_up(fn->frame_size, LINE);
    VEC_FOR_EACH (event, events) {
        const struct mach_value_info *info = mach_info(fn, event->leader);
        unsigned order = log2_floor(info->size);
        if (event->time & 1) {
            VEC_PUSH(ra->arena, spare[order], info->slot);
            continue;
        }
        if (!spare[order].count) {
            fn->frame_size += LINE;
            for (uint32_t offset = 0; offset < LINE; offset += info->size)
                VEC_PUSH(ra->arena, spare[order], fn->frame_size - offset);
        }
        uint32_t slot = VEC_POP(spare[order]);
        for (mach_value sharer = event->leader; sharer; sharer = ra->lives[sharer].next_sharer)
            mach_info(fn, sharer)->slot = slot;
    }
}
