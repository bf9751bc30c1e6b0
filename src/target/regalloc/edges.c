/* The moves that turn the registers at a block's end into those that a successor starts with.
 * They are meant to happen at once, so each waits until nobody needs what it overwrites. */
#include "target/regalloc/regalloc.h"

struct traffic {
    uint32_t readers; /* waiting moves that read the place */
    uint32_t writer;  /* 1 + the index of the waiting move that writes it */
};

struct edge {
    struct regalloc *ra;
    struct traffic *traffic; /* by place; all zero between edges */
    mach_move_vec wanted;
    mach_regs busy;
    mach_move_vec *out;
};

static mach_place home_of(const struct regalloc *ra, mach_value value)
{
    return mach_home(ra->lives[value].leader);
}

static mach_place place_of(const struct regalloc *ra, mach_value value)
{
    return ra->lives[value].reg != MACH_NO_REG ? ra->lives[value].reg : home_of(ra, value);
}

static void want(struct edge *e, mach_value source, mach_place to, mach_value value)
{
    mach_place from = place_of(e->ra, source);
    if (from == to || kind_of(e->ra, source) == MACH_UNDEFINED)
        return;
    VEC_PUSH(e->ra->arena, e->wanted, {0, from, to, value});
    e->traffic[from].readers++;
    e->traffic[to].writer = e->wanted.count;
    if (mach_is_reg(from))
        e->busy |= mach_reg_bit(from);
}

static void list_moves(struct edge *e, uint32_t from, unsigned succ_index)
{
    struct regalloc *ra = e->ra;
    uint32_t to = ra->fn->blocks[from].succs[succ_index], mark = new_mark(ra);
    const struct mach_block *succ = &ra->fn->blocks[to];
    const struct reg_state *exit = &ra->facts[from].exit, *entry = &ra->facts[to].entry;
    e->busy = entry->taken;
    FOR_EACH_REG (reg, entry->taken) {
        mach_value value = entry->holder[reg];
        ra->lives[value].mark = mark;
        if (ra->lives[value].def_block != to)
            want(e, value, (mach_place)reg, value);
    }
    for (const struct mach_phi *phi = succ->phis; phi < succ->phis + succ->phi_count; phi++) {
        mach_value input = phi->inputs[ra->facts[from].pred_index[succ_index]];
        mach_place place = mach_is_reg(phi->place) ? phi->place : home_of(ra, phi->def);
        if (place != home_of(ra, input) || !is_stored(ra, input, from))
            want(e, input, place, phi->def);
    }
    /* What a loop's header lacks went home before the loop. */
    FOR_EACH_REG (reg, to > from ? exit->taken : 0) {
        mach_value value = exit->holder[reg];
        if (ra->lives[value].mark != mark && is_live_in(ra, to, value) &&
            regalloc_must_store(ra, value, from, MIN(heat(ra, from), heat(ra, to))))
            want(e, value, home_of(ra, value), value);
    }
}

static void emit(struct edge *e, mach_place from, mach_place to, mach_value value)
{
    VEC_PUSH(e->ra->arena, *e->out, {0, from, to, value});
    if (mach_is_reg(to))
        e->ra->fn->used_regs |= mach_reg_bit(to);
    else
        e->ra->lives[to - MACH_REGS].needs_home = true;
}

static void emit_any(struct edge *e, mach_place from, mach_place to, mach_value value)
{
    if (mach_is_reg(from) || mach_is_reg(to)) {
        emit(e, from, to, value);
        return;
    }
    unsigned c = class_of(e->ra, value);
    mach_regs all = e->ra->fn->classes[c], vacant = all & ~e->busy;
    unsigned reg = mach_first_reg(vacant ? vacant : all);
    mach_value parked = e->ra->borrow_homes[c];
    if (!vacant)
        emit(e, reg, mach_home(parked), parked);
    emit(e, from, reg, value);
    emit(e, reg, to, value);
    if (!vacant)
        emit(e, mach_home(parked), reg, parked);
}

/* Makes the move that writes `place` if nothing stands in its way, and those that this frees. */
static void drain(struct edge *e, mach_place place)
{
    while (e->traffic[place].writer && !e->traffic[place].readers) {
        const struct mach_move *move = &e->wanted.items[e->traffic[place].writer - 1];
        emit_any(e, move->from, move->to, move->value);
        e->traffic[place].writer = 0;
        place = move->from;
        e->traffic[place].readers--;
    }
}

static void break_cycle(struct edge *e, struct mach_move *move)
{
    unsigned c = class_of(e->ra, move->value);
    mach_regs busy = e->busy, vacant = e->ra->fn->classes[c] & ~busy;
    mach_place from = move->from;
    move->from = vacant ? mach_first_reg(vacant) : mach_home(e->ra->cycle_homes[c]);
    if (vacant)
        e->busy |= mach_reg_bit(move->from);
    emit_any(e, from, move->from, move->value);
    e->traffic[from].readers--;
    e->traffic[move->from].readers++;
    drain(e, from);
    e->busy = busy;
}

void regalloc_join_edges(struct regalloc *ra)
{
    struct edge e = {ra, .traffic = ARENA_ARRAY(ra->arena, struct traffic, mach_home(ra->fn->values.count))};
    for (uint32_t b = 0; b < ra->fn->block_count; b++) {
        const struct reg_state *exit = &ra->facts[b].exit;
        FOR_EACH_REG (reg, exit->taken)
            ra->lives[exit->holder[reg]].reg = (uint8_t)reg;
        for (unsigned s = 0; s < ra->fn->blocks[b].succ_count; s++) {
            e.wanted.count = 0;
            e.out = &ra->fn->blocks[b].edge_moves[s];
            list_moves(&e, b, s);
            VEC_FOR_EACH (move, e.wanted)
                drain(&e, move->to);
            VEC_FOR_EACH (move, e.wanted)
                if (e.traffic[move->to].writer)
                    break_cycle(&e, move);
        }
        FOR_EACH_REG (reg, exit->taken)
            ra->lives[exit->holder[reg]].reg = MACH_NO_REG;
    }
}
