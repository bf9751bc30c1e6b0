/* Sharing and placing instructions, and the structured graph. */
#include "ir/fold.h"

#include <assert.h>
#include <string.h>

enum { FIRST_TABLE_SIZE = 512 };

struct ir_shared {
    uint32_t hash;
    ir_ref ref;
};

static void enter_block(struct ir_builder *b, uint32_t idom, bool is_cold)
{
    b->block = ir_new_block(b->fn);
    struct ir_block *block = ir_block_at(b->fn, b->block);
    block->idom = idom;
    block->is_cold = is_cold || ir_block_at(b->fn, idom)->is_cold;
    block->loop_depth = b->loops.count;
    VEC_PUSH(b->fn->arena, b->dominators, b->block);
    VEC_PUSH(b->fn->arena, b->is_dominator, true);
}

/* Takes the blocks after `last` out of scope. */
static void leave_blocks(struct ir_builder *b, uint32_t last)
{
    while (VEC_LAST(b->dominators) > last)
        b->is_dominator.items[VEC_POP(b->dominators)] = false;
}

struct ir_builder ir_start(struct arena *arena, struct ir_kernel *kernel)
{
    struct ir_builder b = {.fn = ir_new_func(arena, kernel), .table_mask = FIRST_TABLE_SIZE - 1};
    b.table = ARENA_ARRAY(arena, struct ir_shared, FIRST_TABLE_SIZE);
    VEC_RESERVE(arena, b.ranges, b.fn->insts.capacity);
    VEC_PUSH(arena, b.ranges, ir_full_range(IR_I64));
    VEC_PUSH(arena, b.dominators, 0);
    VEC_PUSH(arena, b.is_dominator, true);
    return b;
}

bool ir_is_in_scope(const struct ir_builder *b, ir_ref ref)
{
    return b->is_dominator.items[ir_at(b->fn, ref)->block];
}

static uint32_t hash_inst(const struct ir_inst *inst)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = inst->op | (unsigned)inst->type << 8;
    if (inst->op == OP_VCONST) {
        for (unsigned lane = 0; lane < ir_lanes(inst->type); lane++)
            hash = hash * odd + inst->lane_bits[lane];
    } else {
        hash = hash * odd + (inst->args[0] | (uint64_t)inst->args[1] << 32);
        hash = hash * odd + inst->args[2];
        hash = hash * odd + (inst->imm ^ inst->imm >> 32);
    }
    return (uint32_t)((hash ^ hash >> 32) * odd >> 32);
}

static bool same_inst(const struct ir_inst *a, const struct ir_inst *b)
{
    if (a->op != b->op || a->type != b->type || a->flags != b->flags)
        return false;
    if (a->op == OP_VCONST)
        return !memcmp(a->lane_bits, b->lane_bits, ir_lanes(a->type) * sizeof *a->lane_bits);
    return !memcmp(a->args, b->args, sizeof a->args) && a->imm == b->imm &&
           a->access.size == b->access.size && a->access.space == b->access.space &&
           a->access.scale == b->access.scale && a->access.is_signed == b->access.is_signed;
}

static void grow_table(struct ir_builder *b)
{
    const struct ir_shared *old = b->table;
    uint32_t old_size = b->table_mask + 1;
    b->table_mask = 4 * old_size - 1;
    b->table = ARENA_ARRAY(b->fn->arena, struct ir_shared, 4 * (size_t)old_size);
    for (uint32_t i = 0; i < old_size; i++) {
        uint32_t at = old[i].hash & b->table_mask;
        while (old[i].ref && b->table[at].ref)
            at = (at + 1) & b->table_mask;
        if (old[i].ref)
            b->table[at] = old[i];
    }
}

/* The slot of the latest equal instruction, or an empty one. */
static struct ir_shared *find_slot(struct ir_builder *b, const struct ir_inst *inst)
{
    if (2 * b->table_count > b->table_mask)
        grow_table(b);
    uint32_t hash = hash_inst(inst), at = hash & b->table_mask;
    while (b->table[at].ref &&
           (b->table[at].hash != hash || !same_inst(ir_at(b->fn, b->table[at].ref), inst)))
        at = (at + 1) & b->table_mask;
    b->table_count += !b->table[at].ref;
    b->table[at].hash = hash;
    return &b->table[at];
}

/* Before the outermost open loop that no operand comes from. Cold work stays where it is. */
static uint32_t home_of(const struct ir_builder *b, const struct ir_inst *inst)
{
    unsigned arg_count = ir_op_info[inst->op].arg_count;
    if (!arg_count)
        return 0;
    uint32_t latest = 0, home = b->block;
    for (unsigned i = 0; i < arg_count; i++)
        latest = MAX(latest, ir_at(b->fn, inst->args[i])->block);
    if (inst->flags & IR_INVARIANT)
        return latest;
    bool is_cold = ir_block_at(b->fn, home)->is_cold;
    for (uint32_t depth = b->loops.count; depth-- > 0 && b->loops.items[depth] > latest;)
        if (ir_block_at(b->fn, b->loops.items[depth])->is_cold == is_cold)
            home = b->loops.items[depth] - 1;
    return home;
}

static ir_ref append(struct ir_builder *b, uint32_t block, struct ir_inst inst, struct ir_range range)
{
    inst.loc = b->loc;
    VEC_PUSH(b->fn->arena, b->ranges, range);
    return ir_append(b->fn, block, inst);
}

ir_ref ir_emit(struct ir_builder *b, struct ir_inst inst)
{
    if (b->is_literal) {
        inst.loc = b->loc;
        return ir_append(b->fn, b->block, inst);
    }
    if (ir_has_flag(&inst, OPF_PURE) && ir_op_info[inst.op].arg_count) {
        ir_ref simpler = ir_fold(b, &inst);
        if (simpler)
            return simpler;
    }
    struct ir_range range = ir_infer_range(b, &inst);
    if (range.low == range.high && inst.op != OP_CONST && ir_has_flag(&inst, OPF_PURE))
        return ir_const(b, inst.type, (uint64_t)range.low);

    bool is_pure = ir_is_pure(&inst);
    if (!is_pure && (ir_has_flag(&inst, OPF_WRITES | OPF_CONVERGENT) || inst.access.is_volatile))
        return b->last_write = append(b, b->block, inst, range);

    struct ir_shared *slot = find_slot(b, &inst);
    if (slot->ref && ir_is_in_scope(b, slot->ref) &&
        (is_pure || inst.access.space == IR_SPACE_CONSTANT || slot->ref > b->last_write))
        return slot->ref;
    if (inst.op == OP_VCONST)
        inst.lane_bits =
            arena_copy(b->fn->arena, inst.lane_bits, ir_lanes(inst.type) * sizeof *inst.lane_bits);
    return slot->ref = append(b, is_pure ? home_of(b, &inst) : b->block, inst, range);
}

ir_ref ir_assume(struct ir_builder *b, ir_ref ref, struct ir_range range)
{
    struct ir_range *known = &b->ranges.items[ref];
    *known = (struct ir_range){MAX(known->low, range.low), MIN(known->high, range.high),
                               MAX(known->zeros, range.zeros)};
    return known->low == known->high ? ir_const(b, ir_type_of(b->fn, ref), (uint64_t)known->low) : ref;
}

static ir_ref new_phi(struct ir_builder *b, ir_ref first, ir_ref second, struct ir_range range)
{
    ir_ref inputs[2] = {first, second};
    struct ir_inst phi = {.op = OP_PHI, .type = ir_type_of(b->fn, first)};
    phi.inputs = arena_copy(b->fn->arena, inputs, sizeof inputs);
    return append(b, b->block, phi, range);
}

struct ir_if ir_begin_if(struct ir_builder *b, ir_ref condition, enum ir_likelihood likelihood)
{
    struct ir_if branch = {.head = b->block, .condition = condition, .likelihood = likelihood};
    enter_block(b, branch.head, likelihood == IR_THEN_IS_COLD);
    return branch;
}

void ir_begin_else(struct ir_builder *b, struct ir_if *branch)
{
    branch->then_end = b->block;
    leave_blocks(b, branch->head);
    enter_block(b, branch->head, branch->likelihood == IR_ELSE_IS_COLD);
    branch->else_begin = b->block;
}

void ir_end_if(struct ir_builder *b, struct ir_if *branch)
{
    if (!branch->else_begin)
        ir_begin_else(b, branch);
    uint32_t else_end = b->block;
    leave_blocks(b, branch->head);
    enter_block(b, branch->head, false);
    ir_branch(b->fn, branch->head, branch->condition, branch->head + 1, branch->else_begin);
    ir_jump(b->fn, branch->then_end, b->block);
    ir_jump(b->fn, else_end, b->block);
    ir_block_at(b->fn, branch->head)->merge = b->block;
}

ir_ref ir_merge(struct ir_builder *b, ir_ref from_then, ir_ref from_else)
{
    const struct ir_func *fn = b->fn;
    if (from_then == from_else || (ir_is_undef(fn, from_else) && ir_is_in_scope(b, from_then)))
        return from_then;
    if (ir_is_undef(fn, from_then) && ir_is_in_scope(b, from_else))
        return from_else;
    if (ir_type_of(fn, from_then) == IR_BOOL && ir_is_in_scope(b, from_then) && ir_is_in_scope(b, from_else))
        return ir_select(b, ir_block_at(fn, ir_block_at(fn, b->block)->idom)->condition, from_then,
                         from_else);
    return new_phi(b, from_then, from_else,
                   ir_range_union(ir_range_of(b, from_then), ir_range_of(b, from_else)));
}

void ir_split_block(struct ir_builder *b)
{
    uint32_t previous = b->block;
    enter_block(b, previous, false);
    ir_jump(b->fn, previous, b->block);
}

void ir_begin_loop(struct ir_builder *b)
{
    VEC_PUSH(b->fn->arena, b->loops, b->fn->blocks.count);
    ir_split_block(b);
    b->last_write = b->fn->insts.count - 1;
}

ir_ref ir_loop_phi(struct ir_builder *b, ir_ref initial)
{
    assert(b->block == VEC_LAST(b->loops));
    return new_phi(b, initial, initial, ir_full_range(ir_type_of(b->fn, initial)));
}

void ir_close_phi(struct ir_builder *b, ir_ref phi, ir_ref next)
{
    ir_at(b->fn, phi)->inputs[1] = next;
}

/* The loop's values go out of scope although they dominate what follows: work-items may have left it in
 * different iterations. */
void ir_end_loop(struct ir_builder *b, ir_ref repeats)
{
    uint32_t header = VEC_POP(b->loops), latch = b->block;
    leave_blocks(b, header - 1);
    enter_block(b, latch, false);
    ir_branch(b->fn, latch, repeats, header, b->block);
    ir_block_at(b->fn, header)->latch = latch;
}

ir_ref ir_exit_phi(struct ir_builder *b, ir_ref value)
{
    return ir_is_in_scope(b, value) ? value : new_phi(b, value, IR_NONE, ir_range_of(b, value));
}
