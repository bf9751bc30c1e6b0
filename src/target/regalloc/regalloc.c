/* The register allocator's stages, in order. */
#include "target/regalloc/regalloc.h"

static void start_lives(struct regalloc *ra)
{
    struct mach_func *fn = ra->fn;
    for (unsigned c = 0; c < MACH_CLASSES; c++) {
        struct mach_value_info whole = {.reg_class = (uint8_t)c, .size = fn->class_sizes[c]};
        ra->cycle_homes[c] = mach_new_value(fn, whole);
        ra->borrow_homes[c] = mach_new_value(fn, whole);
    }
    ra->lives = ARENA_ARRAY(ra->arena, struct life, fn->values.count);
    for (mach_value value = 0; value < fn->values.count; value++) {
        struct life *life = &ra->lives[value];
        life->reg = kind_of(ra, value) == MACH_PINNED ? mach_info(fn, value)->reg : MACH_NO_REG;
        life->wish = MACH_NO_REG;
        life->leader = value;
        life->stored_in = NO_BLOCK;
    }
}

/* Only now is it known which values must be stored as soon as they are made. */
static void add_stores(struct regalloc *ra, struct mach_block *block)
{
    mach_move_vec merged = {0};
    uint32_t copied = 0;
    for (const struct mach_phi *phi = block->phis; phi < block->phis + block->phi_count; phi++)
        if (mach_is_reg(phi->place) && ra->lives[phi->def].is_stored_at_def)
            VEC_PUSH(ra->arena, merged, {0, phi->place, mach_home(phi->def), phi->def});
    for (uint32_t i = 0; i < block->inst_count; i++) {
        const struct mach_inst *inst = &block->insts[i];
        if (!ra->lives[inst->def].is_stored_at_def)
            continue;
        for (; copied < block->moves.count && block->moves.items[copied].before <= i; copied++)
            VEC_PUSH(ra->arena, merged, block->moves.items[copied]);
        VEC_PUSH(ra->arena, merged, {i + 1, inst->def_reg, mach_home(inst->def), inst->def});
    }
    if (!merged.count)
        return;
    for (; copied < block->moves.count; copied++)
        VEC_PUSH(ra->arena, merged, block->moves.items[copied]);
    block->moves = merged;
}

void mach_allocate(struct mach_func *fn)
{
    struct regalloc ra = {.fn = fn, .arena = fn->arena};
    ra.facts = ARENA_ARRAY(fn->arena, struct block_facts, fn->block_count);
    start_lives(&ra);
    regalloc_analyze(&ra);
    regalloc_assign(&ra);
    regalloc_share_homes(&ra);
    regalloc_join_edges(&ra);
    regalloc_place_homes(&ra);
    for (uint32_t b = 0; b < fn->block_count; b++)
        add_stores(&ra, &fn->blocks[b]);
}
