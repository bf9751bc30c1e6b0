/* Verifies an allocation by running it on names: each register, and each eight bytes of the frame,
 * holds the name of a value or nothing. Where paths meet, only what they agree on remains.
 * It uses none of the allocator's analyses. */
#include "target/regalloc/mach.h"

#include <string.h>

enum { CELL = 8 };

struct checker {
    const struct mach_func *fn;
    uint32_t cell_count;
    mach_value **entries; /* the cells where each block starts; NULL until it is reached */
    bool changed;
    const char *problem;
};

static void require(struct checker *c, bool holds, const char *problem, mach_value value)
{
    if (!holds && !c->problem)
        c->problem = arena_printf(c->fn->arena, "value %u %s", value, problem);
}

struct span {
    uint32_t first, count;
};

/* The cells that a value of this size takes in the place. */
static struct span cells_of(struct checker *c, mach_place place, mach_value sized)
{
    const struct mach_value_info *info = mach_info(c->fn, sized);
    if (mach_is_reg(place))
        return (struct span){place, 1};
    uint32_t slot = mach_info(c->fn, place - MACH_REGS)->slot;
    bool is_valid = slot >= info->size && slot <= c->fn->frame_size && slot % info->size == 0;
    require(c, is_valid, "has no proper slot", place - MACH_REGS);
    return is_valid ? (struct span){MACH_REGS + (slot - info->size) / CELL, info->size / CELL}
                    : (struct span){0, 0};
}

static mach_value read_place(struct checker *c, const mach_value *cells, mach_place place, mach_value sized)
{
    if (!mach_is_reg(place) && mach_info(c->fn, place - MACH_REGS)->kind == MACH_CONSTANT)
        return place - MACH_REGS;
    struct span span = cells_of(c, place, sized);
    for (uint32_t i = 1; i < span.count; i++)
        if (cells[span.first + i] != cells[span.first])
            return 0;
    return cells[span.first];
}

static void write_place(struct checker *c, mach_value *cells, mach_place place, mach_value sized,
                        mach_value name)
{
    if (mach_is_reg(place))
        require(c,
                c->fn->classes[mach_info(c->fn, sized)->reg_class] & c->fn->used_regs & mach_reg_bit(place),
                "is put in a register that it may not have", sized);
    struct span span = cells_of(c, place, sized);
    for (uint32_t i = 0; i < span.count; i++)
        cells[span.first + i] = name;
}

static void expect(struct checker *c, const mach_value *cells, mach_place place, mach_value sized,
                   mach_value value)
{
    if (mach_info(c->fn, value)->kind != MACH_UNDEFINED)
        require(c, read_place(c, cells, place, sized) == value, "is not where it is read", value);
}

static void run_move(struct checker *c, mach_value *cells, const struct mach_move *move)
{
    require(c, mach_is_reg(move->from) || mach_is_reg(move->to), "moves between homes", move->value);
    write_place(c, cells, move->to, move->value, read_place(c, cells, move->from, move->value));
}

static void run_inst(struct checker *c, mach_value *cells, const struct mach_inst *inst)
{
    for (mach_regs rest = inst->clobbers; rest; rest &= rest - 1)
        cells[mach_first_reg(rest)] = 0;
    for (unsigned u = 0; u < MACH_USES; u++) {
        mach_value value = inst->uses[u];
        if (!value)
            continue;
        bool is_folded = inst->use_regs[u] == MACH_NO_REG;
        require(c, !is_folded || (u == MACH_FOLDED_USE && inst->flags & MACH_FOLDS), "has no register",
                value);
        expect(c, cells, is_folded ? mach_home(value) : inst->use_regs[u], value, value);
        if (u == MACH_TIED_USE && inst->flags & MACH_TIED)
            require(c, inst->use_regs[u] == inst->def_reg, "is not tied", inst->def);
        else if (inst->flags & MACH_EARLY)
            require(c, inst->use_regs[u] != inst->def_reg, "overwrites an operand", inst->def);
    }
    if (!inst->def)
        return;
    const struct mach_value_info *info = mach_info(c->fn, inst->def);
    require(c, info->kind != MACH_ARRIVES || info->reg == inst->def_reg, "arrives elsewhere", inst->def);
    write_place(c, cells, inst->def_reg, inst->def, inst->def);
}

static void run_edge(struct checker *c, mach_value *cells, uint32_t from, unsigned succ_index)
{
    const struct mach_block *block = &c->fn->blocks[from];
    uint32_t to = block->succs[succ_index], pred = 0;
    const struct mach_block *succ = &c->fn->blocks[to];
    while (succ->preds[pred] != from)
        pred++;
    VEC_FOR_EACH (move, block->edge_moves[succ_index])
        run_move(c, cells, move);
    for (const struct mach_phi *phi = succ->phis; phi < succ->phis + succ->phi_count; phi++)
        expect(c, cells, phi->place, phi->def, phi->inputs[pred]);
    for (const struct mach_phi *phi = succ->phis; phi < succ->phis + succ->phi_count; phi++)
        write_place(c, cells, phi->place, phi->def, phi->def);

    if (!c->entries[to])
        c->entries[to] = arena_copy(c->fn->arena, cells, c->cell_count * sizeof *cells);
    for (uint32_t i = 0; i < c->cell_count; i++) {
        if (c->entries[to][i] && c->entries[to][i] != cells[i]) {
            c->entries[to][i] = 0;
            c->changed |= to <= from;
        }
    }
}

static void run_block(struct checker *c, uint32_t b, mach_value *cells, mach_value *edge_cells)
{
    const struct mach_block *block = &c->fn->blocks[b];
    memcpy(cells, c->entries[b], c->cell_count * sizeof *cells);
    uint32_t moved = 0;
    for (uint32_t i = 0; i <= block->inst_count; i++) {
        for (; moved < block->moves.count && block->moves.items[moved].before == i; moved++)
            run_move(c, cells, &block->moves.items[moved]);
        if (i < block->inst_count)
            run_inst(c, cells, &block->insts[i]);
    }
    for (unsigned s = 0; s < block->succ_count; s++) {
        memcpy(edge_cells, cells, c->cell_count * sizeof *cells);
        run_edge(c, edge_cells, b, s);
    }
}

const char *mach_check(const struct mach_func *fn)
{
    struct checker c = {.fn = fn, .cell_count = MACH_REGS + fn->frame_size / CELL};
    mach_value *cells = ARENA_ARRAY(fn->arena, mach_value, c.cell_count);
    mach_value *edge_cells = ARENA_ARRAY(fn->arena, mach_value, c.cell_count);
    c.entries = ARENA_ARRAY(fn->arena, mach_value *, fn->block_count);
    c.entries[0] = ARENA_ARRAY(fn->arena, mach_value, c.cell_count);
    for (mach_value value = 1; value < fn->values.count; value++)
        if (mach_info(fn, value)->kind == MACH_PINNED)
            c.entries[0][mach_info(fn, value)->reg] = value;
    do {
        c.changed = false;
        for (uint32_t b = 0; b < fn->block_count; b++)
            run_block(&c, b, cells, edge_cells);
    } while (c.changed && !c.problem);
    return c.problem;
}
