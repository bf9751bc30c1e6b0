/* What is in registers where a block starts.
 *
 * A block follows its hottest predecessor, so that the moves fall on the colder edges. A loop starts
 * with its phis and then, as far as its own values leave room, with the invariants that it uses most.
 */
#include "target/regalloc/regalloc.h"

#include <stdlib.h>

struct entry {
    struct regalloc *ra;
    uint32_t block;
    uint32_t pred_index; /* of the predecessor that it follows */
    const struct reg_state *before;
    struct reg_state *state;
};

struct candidate {
    mach_value value;
    uint32_t weight;
};
typedef VEC(struct candidate) candidate_vec;

static void put(struct reg_state *state, unsigned reg, mach_value value)
{
    state->taken |= mach_reg_bit(reg);
    state->holder[reg] = value;
}

static mach_regs free_regs(const struct entry *e, mach_value value)
{
    return e->ra->fn->classes[class_of(e->ra, value)] & ~e->state->taken;
}

static unsigned reg_before(const struct entry *e, mach_value value)
{
    FOR_EACH_REG (reg, e->before->taken & e->ra->fn->classes[class_of(e->ra, value)])
        if (e->before->holder[reg] == value)
            return (unsigned)reg;
    return MACH_NO_REG;
}

static bool try_phi_reg(struct entry *e, struct mach_phi *phi, unsigned reg)
{
    if (reg == MACH_NO_REG || !(free_regs(e, phi->def) & mach_reg_bit(reg)))
        return false;
    put(e->state, reg, phi->def);
    phi->place = reg;
    return true;
}

/* Gives registers, while they last, to the phis that bear the mark. */
static void place_phis(struct entry *e, uint32_t mark)
{
    struct regalloc *ra = e->ra;
    const struct mach_block *block = &ra->fn->blocks[e->block];
    for (struct mach_phi *phi = block->phis; phi < block->phis + block->phi_count; phi++) {
        phi->place = mach_home(phi->def);
        if (ra->lives[phi->def].mark == mark)
            try_phi_reg(e, phi, reg_before(e, phi->inputs[e->pred_index]));
    }
    for (struct mach_phi *phi = block->phis; phi < block->phis + block->phi_count; phi++) {
        struct life *life = &ra->lives[phi->def];
        if (!mach_is_reg(phi->place) && life->mark == mark && free_regs(e, phi->def) &&
            !try_phi_reg(e, phi, regalloc_wished_reg(ra, phi->def)))
            try_phi_reg(e, phi, mach_first_reg(free_regs(e, phi->def)));
        if (!mach_is_reg(phi->place))
            life->is_stored_at_def = life->needs_home = true;
    }
}

/* Leaves in each value's weight how many of the hottest predecessors hold it. Returns their number. */
static unsigned count_holders(struct entry *e)
{
    struct regalloc *ra = e->ra;
    const struct mach_block *block = &ra->fn->blocks[e->block];
    unsigned count = 0;
    FOR_EACH_REG (reg, e->before->taken)
        ra->lives[e->before->holder[reg]].weight = 0;
    for (uint32_t i = 0; i < block->pred_count; i++) {
        if (heat(ra, block->preds[i]) < MIN(heat(ra, block->preds[e->pred_index]), heat(ra, e->block)))
            continue;
        const struct reg_state *exit = &ra->facts[block->preds[i]].exit;
        FOR_EACH_REG (reg, exit->taken)
            ra->lives[exit->holder[reg]].weight++;
        count++;
    }
    return count;
}

static void enter_plain_block(struct entry *e)
{
    enum { PLENTY = 4 };
    struct regalloc *ra = e->ra;
    const struct mach_block *block = &ra->fn->blocks[e->block];
    unsigned holders = block->pred_count > 1 ? count_holders(e) : 0;
    FOR_EACH_REG (reg, e->before->taken) {
        mach_value value = e->before->holder[reg];
        if (is_live_in(ra, e->block, value) && ra->lives[value].weight >= holders)
            put(e->state, (unsigned)reg, value);
    }

    /* A phi of a spilled value may share its home, and then costs nothing. */
    uint32_t mark = new_mark(ra);
    for (const struct mach_phi *phi = block->phis; phi < block->phis + block->phi_count; phi++) {
        mach_value input = phi->inputs[e->pred_index];
        if (!has_definition(ra, input) || reg_before(e, input) != MACH_NO_REG ||
            count_regs(free_regs(e, input)) >= block->phi_count + PLENTY)
            ra->lives[phi->def].mark = mark;
    }
    place_phis(e, mark);
}

/* Lists the loop's phis and the invariants that it uses, and weighs each by its uses. */
static void weigh_uses(struct entry *e, candidate_vec *candidates)
{
    enum { MAX_DEPTH = 4, MAX_WEIGHT = 1 << 30 };
    struct regalloc *ra = e->ra;
    const struct block_facts *loop = &ra->facts[e->block];
    const struct mach_block *header = &ra->fn->blocks[e->block];
    uint32_t mark = new_mark(ra);
    for (uint32_t i = 0; i < header->phi_count; i++) {
        struct life *life = &ra->lives[header->phis[i].def];
        life->mark = mark;
        life->weight = 0;
        VEC_PUSH(ra->arena, *candidates, {header->phis[i].def, 0});
    }
    for (uint32_t b = e->block; b <= loop->last_block; b++) {
        const struct mach_block *block = &ra->fn->blocks[b];
        if (block->is_cold && !header->is_cold)
            continue;
        uint32_t unit = 2U << 3 * MIN(ra->facts[b].depth - loop->depth, MAX_DEPTH);
        for (const struct mach_inst *inst = block->insts; inst < block->insts + block->inst_count; inst++) {
            for (unsigned u = 0; u < MACH_USES; u++) {
                mach_value value = inst->uses[u];
                struct life *life = &ra->lives[value];
                if (!value || life->def_at > loop->start || kind_of(ra, value) == MACH_PINNED ||
                    kind_of(ra, value) == MACH_UNDEFINED)
                    continue;
                if (life->mark != mark) {
                    life->mark = mark;
                    life->weight = 0;
                    VEC_PUSH(ra->arena, *candidates, {value, 0});
                }
                bool folds = inst->flags & MACH_FOLDS && (u == MACH_FOLDED_USE || inst->swappable >> u & 1);
                bool is_copied = inst->flags & MACH_TIED && u == MACH_TIED_USE;
                life->weight = MIN(life->weight + (folds || is_copied ? unit : 2 * unit), MAX_WEIGHT);
            }
        }
    }
    /* Among equals, those that are in registers already come first. */
    FOR_EACH_REG (reg, e->before->taken)
        ra->lives[e->before->holder[reg]].weight++;
    VEC_FOR_EACH (candidate, *candidates)
        candidate->weight = ra->lives[candidate->value].weight;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return a->value < b->value ? -1 : 1;
}

/* Marks the candidates of one class that get a register, and other values that may keep theirs. */
static void choose_residents(struct entry *e, const candidate_vec *candidates, unsigned c, uint32_t mark)
{
    struct regalloc *ra = e->ra;
    const struct block_facts *loop = &ra->facts[e->block];
    int phis = 0, invariants = 0, total = (int)count_regs(ra->fn->classes[c]);
    VEC_FOR_EACH (candidate, *candidates)
        if (class_of(ra, candidate->value) == c)
            ++*(ra->lives[candidate->value].def_at == loop->start ? &phis : &invariants);

    int room = total - MAX(phis, loop->pressure[c] - (int)regalloc_count_live_in(ra, e->block, c));
    if (invariants > MAX(room, 0) && room > 0)
        room--; /* to bring in the others */
    int phi_room = phis + MIN(room, 0);
    VEC_FOR_EACH (candidate, *candidates) {
        struct life *life = &ra->lives[candidate->value];
        int *left = life->def_at == loop->start ? &phi_room : &room;
        if (class_of(ra, candidate->value) == c && *left > 0) {
            life->mark = mark;
            --*left;
        }
    }
    FOR_EACH_REG (reg, e->before->taken & ra->fn->classes[c]) {
        mach_value value = e->before->holder[reg];
        if (room > 0 && ra->lives[value].mark != mark && is_live_in(ra, e->block, value)) {
            ra->lives[value].mark = mark;
            room--;
        }
    }
}

static void enter_loop(struct entry *e)
{
    struct regalloc *ra = e->ra;
    candidate_vec candidates = {0};
    weigh_uses(e, &candidates);
    if (candidates.count)
        qsort(candidates.items, candidates.count, sizeof *candidates.items, heaviest_first);
    uint32_t mark = new_mark(ra);
    for (unsigned c = 0; c < MACH_CLASSES; c++)
        choose_residents(e, &candidates, c, mark);

    FOR_EACH_REG (reg, e->before->taken) {
        struct life *life = &ra->lives[e->before->holder[reg]];
        if (life->mark == mark) {
            put(e->state, (unsigned)reg, e->before->holder[reg]);
            life->mark = 0;
        }
    }
    place_phis(e, mark);
    VEC_FOR_EACH (candidate, candidates) {
        const struct life *life = &ra->lives[candidate->value];
        if (life->mark == mark && life->def_block < e->block)
            put(e->state, log2_floor(free_regs(e, candidate->value)), candidate->value);
    }
}

/* The edges will fill the home of each value that lost its register. */
static void note_dropped(struct entry *e)
{
    struct regalloc *ra = e->ra;
    FOR_EACH_REG (reg, e->before->taken) {
        mach_value value = e->before->holder[reg];
        if (e->state->holder[reg] != value && is_live_in(ra, e->block, value) &&
            !is_stored(ra, value, e->block))
            ra->lives[value].stored_in = e->block;
    }
}

void regalloc_choose_entry(struct regalloc *ra, uint32_t block)
{
    const struct mach_block *to = &ra->fn->blocks[block];
    struct entry e = {ra, block, NO_BLOCK, NULL, &ra->facts[block].entry};
    for (uint32_t i = 0; i < to->pred_count; i++)
        if (to->preds[i] < block &&
            (e.pred_index == NO_BLOCK || heat(ra, to->preds[i]) >= heat(ra, to->preds[e.pred_index])))
            e.pred_index = i;
    if (e.pred_index == NO_BLOCK)
        return;
    e.before = &ra->facts[to->preds[e.pred_index]].exit;
    if (is_loop_header(ra, block))
        enter_loop(&e);
    else
        enter_plain_block(&e);
    note_dropped(&e);
}
