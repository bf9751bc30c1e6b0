/* One walk over the blocks that spills and assigns.
 *
 * When a class runs out, the value whose next use is furthest loses its register (Braun and Hack,
 * "Register Spilling and Live-Range Splitting for SSA-Form Programs", 2009). Assigning in the same walk
 * spares rebuilding SSA after the reloads; edges.c reconciles the blocks afterwards. A value is stored
 * once, where it is made, unless it is evicted only in colder places.
 */
#include "target/regalloc/regalloc.h"

#include <assert.h>

struct walk {
    struct regalloc *ra;
    uint32_t block, index, at;
    struct reg_state *state;
    mach_regs reserved;            /* what the loop's header expects back */
    uint32_t needed_at[MACH_REGS]; /* of each holder; 0 until it is asked for */
};

/* Moves the value's cursor past the current instruction. */
static inline void pass_uses(const struct walk *w, struct life *life)
{
    for (; life->next_use < life->end_use && w->ra->uses[life->next_use].at <= w->at; life->next_use++)
        if (!w->ra->uses[life->next_use].is_cold)
            life->last_hot_at = w->ra->uses[life->next_use].at;
}

static inline bool is_used_again_in_block(const struct walk *w, struct life *life)
{
    pass_uses(w, life);
    return life->next_use < life->end_use && w->ra->uses[life->next_use].at <= w->ra->facts[w->block].end;
}

static inline bool dies_here(const struct walk *w, mach_value value)
{
    return !is_used_again_in_block(w, &w->ra->lives[value]) && !is_live_out(w->ra, w->block, value) &&
           kind_of(w->ra, value) != MACH_PINNED;
}

static uint32_t find_next_need(const struct walk *w, unsigned reg)
{
    enum { AFTER_LOOP = 1 << 28, NEVER = 1 << 30, COLD_USES_SKIPPED = 8 };
    const struct regalloc *ra = w->ra;
    mach_value value = w->state->holder[reg];
    struct life *life = &ra->lives[value];
    if (is_used_again_in_block(w, life))
        return ra->uses[life->next_use].at;

    uint32_t use = life->next_use;
    while (use < life->end_use && use < life->next_use + COLD_USES_SKIPPED && ra->uses[use].is_cold)
        use++;
    uint32_t next = use < life->end_use ? ra->uses[use].at : NEVER;
    if (ra->facts[w->block].loop == NO_BLOCK)
        return next;
    const struct block_facts *loop = &ra->facts[ra->facts[w->block].loop];
    uint32_t loop_end = ra->facts[loop->last_block].end;
    if (next <= loop_end)
        return next;
    /* The next round finds in a register only what the header expects there. */
    if (life->def_at < loop->start && loop->entry.holder[reg] == value)
        return loop_end +
               (life->last_hot_at > loop->start ? life->last_hot_at - loop->start : AFTER_LOOP / 2);
    return next + AFTER_LOOP;
}

static void add_move(struct walk *w, mach_place from, mach_place to, mach_value value)
{
    VEC_PUSH(w->ra->arena, w->ra->fn->blocks[w->block].moves, {w->index, from, to, value});
}

static inline void occupy(struct walk *w, unsigned reg, mach_value value)
{
    w->state->taken |= mach_reg_bit(reg);
    w->state->holder[reg] = value;
    w->needed_at[reg] = 0;
    w->ra->lives[value].reg = (uint8_t)reg;
    w->ra->fn->used_regs |= mach_reg_bit(reg);
}

static inline void release(struct walk *w, unsigned reg)
{
    w->ra->lives[w->state->holder[reg]].reg = MACH_NO_REG;
    w->state->taken &= ~mach_reg_bit(reg);
    w->state->holder[reg] = 0;
}

bool regalloc_must_store(struct regalloc *ra, mach_value value, uint32_t block, unsigned point_heat)
{
    struct life *life = &ra->lives[value];
    life->needs_home = has_definition(ra, value);
    if (is_stored(ra, value, block))
        return false;
    life->is_stored_at_def = point_heat >= heat(ra, life->def_block);
    return !life->is_stored_at_def;
}

static unsigned evict(struct walk *w, mach_regs choices)
{
    unsigned victim = MACH_NO_REG;
    uint64_t furthest = 0;
    FOR_EACH_REG (reg, choices) {
        if (!w->needed_at[reg])
            w->needed_at[reg] = find_next_need(w, (unsigned)reg);
        /* Losing a value that needs no store costs half as much. */
        mach_value value = w->state->holder[reg];
        bool is_clean = w->ra->lives[value].is_stored_at_def || !has_definition(w->ra, value);
        uint64_t distance = (uint64_t)(w->needed_at[reg] - w->at) << is_clean;
        if (distance >= furthest) {
            furthest = distance;
            victim = (unsigned)reg;
        }
    }
    assert(victim != MACH_NO_REG);
    mach_value value = w->state->holder[victim];
    if (regalloc_must_store(w->ra, value, w->block, heat(w->ra, w->block))) {
        add_move(w, victim, mach_home(value), value);
        w->ra->lives[value].stored_in = w->block;
    }
    release(w, victim);
    return victim;
}

unsigned regalloc_wished_reg(const struct regalloc *ra, mach_value value)
{
    enum { MAX_STEPS = 6 };
    for (unsigned step = 0; value && step < MAX_STEPS; step++, value = ra->lives[value].feeds)
        if (ra->lives[value].wish != MACH_NO_REG)
            return ra->lives[value].wish;
    return MACH_NO_REG;
}

static unsigned find_reg(struct walk *w, mach_value value, mach_regs locked)
{
    mach_regs allowed = w->ra->fn->classes[class_of(w->ra, value)] & ~locked;
    mach_regs vacant = allowed & ~w->state->taken;
    if (!vacant)
        return evict(w, allowed);
    unsigned wish = regalloc_wished_reg(w->ra, value);
    if (wish != MACH_NO_REG && vacant & mach_reg_bit(wish))
        return wish;
    return mach_first_reg(vacant & ~w->reserved ? vacant & ~w->reserved : vacant);
}

static void load(struct walk *w, mach_value value, unsigned reg)
{
    if (kind_of(w->ra, value) != MACH_UNDEFINED)
        add_move(w, mach_home(value), reg, value);
    if (!is_stored(w->ra, value, w->block))
        w->ra->lives[value].stored_in = w->block;
}

static inline bool is_in_reg(const struct walk *w, mach_value value)
{
    return w->ra->lives[value].reg != MACH_NO_REG;
}

static void swap_uses(struct mach_inst *inst, unsigned a, unsigned b)
{
    mach_value value = inst->uses[a];
    uint8_t origin = inst->origin[a];
    inst->uses[a] = inst->uses[b];
    inst->origin[a] = inst->origin[b];
    inst->uses[b] = value;
    inst->origin[b] = origin;
}

/* How well the operand serves as the one that is overwritten. */
static unsigned rank_as_tied(const struct walk *w, mach_value value, unsigned wish)
{
    if (!is_in_reg(w, value))
        return 1;
    if (!dies_here(w, value))
        return 0;
    return w->ra->lives[value].reg == wish ? 3 : 2;
}

static void arrange_uses(const struct walk *w, struct mach_inst *inst)
{
    for (unsigned u = 0; u < MACH_SWAPPABLE_USES; u++)
        inst->origin[u] = (uint8_t)u;
    if (inst->flags & MACH_TIED && inst->swappable & 1 << MACH_TIED_USE) {
        unsigned wish = regalloc_wished_reg(w->ra, inst->def);
        for (unsigned u = 1; u < MACH_SWAPPABLE_USES; u++)
            if (inst->swappable >> u & 1 &&
                rank_as_tied(w, inst->uses[u], wish) > rank_as_tied(w, inst->uses[MACH_TIED_USE], wish))
                swap_uses(inst, MACH_TIED_USE, u);
    }
    const unsigned last_two = 1 << 1 | 1 << MACH_FOLDED_USE;
    if (inst->flags & MACH_FOLDS && (inst->swappable & last_two) == last_two &&
        !is_in_reg(w, inst->uses[1]) && is_in_reg(w, inst->uses[MACH_FOLDED_USE]))
        swap_uses(inst, 1, MACH_FOLDED_USE);
}

/* Loading is better only if the value is wanted again and displaces nothing. */
static bool should_fold(const struct walk *w, mach_value value)
{
    mach_regs vacant = w->ra->fn->classes[class_of(w->ra, value)] & ~w->state->taken & ~w->reserved;
    return kind_of(w->ra, value) != MACH_UNDEFINED &&
           (count_regs(vacant) < 3 || !is_used_again_in_block(w, &w->ra->lives[value]));
}

static mach_regs regs_of_uses(const struct walk *w, const struct mach_inst *inst)
{
    mach_regs regs = 0;
    for (unsigned u = 0; u < MACH_USES; u++)
        if (is_in_reg(w, inst->uses[u]))
            regs |= mach_reg_bit(w->ra->lives[inst->uses[u]].reg);
    return regs;
}

static void vacate_clobbers(struct walk *w, const struct mach_inst *inst)
{
    FOR_EACH_REG (reg, inst->clobbers & w->state->taken) {
        mach_value value = w->state->holder[reg];
        unsigned refuge = find_reg(w, value, inst->clobbers | regs_of_uses(w, inst));
        add_move(w, (mach_place)reg, refuge, value);
        release(w, (unsigned)reg);
        occupy(w, refuge, value);
    }
    w->ra->fn->used_regs |= inst->clobbers;
}

/* Brings in every operand but a tied or folded one. Returns the registers that are now spoken for. */
static mach_regs load_uses(struct walk *w, struct mach_inst *inst)
{
    mach_regs locked = inst->clobbers | regs_of_uses(w, inst);
    for (unsigned u = 0; u < MACH_USES; u++) {
        mach_value value = inst->uses[u];
        bool may_wait = (u == MACH_TIED_USE && inst->flags & MACH_TIED) ||
                        (u == MACH_FOLDED_USE && inst->flags & MACH_FOLDS);
        if (value && !is_in_reg(w, value) && !(may_wait && (u == MACH_TIED_USE || should_fold(w, value)))) {
            unsigned reg = find_reg(w, value, locked);
            load(w, value, reg);
            occupy(w, reg, value);
            locked |= mach_reg_bit(reg);
        }
        inst->use_regs[u] = w->ra->lives[value].reg;
    }
    return locked;
}

static unsigned prepare_tied(struct walk *w, struct mach_inst *inst, mach_regs locked)
{
    mach_value value = inst->uses[MACH_TIED_USE];
    unsigned from = w->ra->lives[value].reg;
    bool can_overwrite = from != MACH_NO_REG && dies_here(w, value);
    if (inst->flags & MACH_EARLY)
        for (unsigned u = 1; u < MACH_USES; u++)
            can_overwrite &= inst->uses[u] != value;
    unsigned reg = can_overwrite ? from : find_reg(w, inst->def, locked);
    if (from == MACH_NO_REG)
        load(w, value, reg);
    else if (from != reg)
        add_move(w, from, reg, value);
    inst->use_regs[MACH_TIED_USE] = (uint8_t)reg;
    return reg;
}

static void define(struct walk *w, mach_value value, unsigned reg)
{
    struct life *life = &w->ra->lives[value];
    occupy(w, reg, value);
    life->wish = (uint8_t)reg;
    if (life->feeds && regalloc_wished_reg(w->ra, life->feeds) == MACH_NO_REG)
        w->ra->lives[life->feeds].wish = (uint8_t)reg;
    if (life->first_use == life->end_use)
        release(w, reg);
}

static void assign_inst(struct walk *w, struct mach_inst *inst)
{
    arrange_uses(w, inst);
    if (inst->clobbers)
        vacate_clobbers(w, inst);
    mach_regs locked = load_uses(w, inst);
    unsigned reg = inst->flags & MACH_TIED ? prepare_tied(w, inst, locked) : MACH_NO_REG;
    for (unsigned u = 0; u < MACH_USES; u++) {
        mach_value value = inst->uses[u];
        if (!is_in_reg(w, value))
            continue;
        w->needed_at[w->ra->lives[value].reg] = 0;
        if (dies_here(w, value))
            release(w, w->ra->lives[value].reg);
    }
    if (!inst->def)
        return;
    if (kind_of(w->ra, inst->def) == MACH_ARRIVES)
        reg = mach_info(w->ra->fn, inst->def)->reg;
    else if (reg == MACH_NO_REG)
        reg = find_reg(w, inst->def, inst->flags & MACH_EARLY ? locked : 0);
    inst->def_reg = (uint8_t)reg;
    define(w, inst->def, reg);
}

static void assign_block(struct regalloc *ra, uint32_t b)
{
    struct mach_block *block = &ra->fn->blocks[b];
    struct block_facts *facts = &ra->facts[b];
    struct walk w = {.ra = ra, .block = b, .at = facts->start, .state = &facts->exit};
    regalloc_choose_entry(ra, b);
    if (facts->loop != NO_BLOCK)
        w.reserved = ra->facts[facts->loop].entry.taken;
    FOR_EACH_REG (reg, facts->entry.taken) {
        mach_value value = facts->entry.holder[reg];
        if (ra->lives[value].def_block == b)
            define(&w, value, (unsigned)reg);
        else
            occupy(&w, (unsigned)reg, value);
        if (is_loop_header(ra, b))
            ra->lives[value].wish = (uint8_t)reg;
    }
    for (; w.index < block->inst_count; w.index++) {
        w.at++;
        assign_inst(&w, &block->insts[w.index]);
    }
    FOR_EACH_REG (reg, facts->exit.taken)
        ra->lives[facts->exit.holder[reg]].reg = MACH_NO_REG;
}

void regalloc_assign(struct regalloc *ra)
{
    for (uint32_t b = 0; b < ra->fn->block_count; b++)
        assign_block(ra, b);
}
