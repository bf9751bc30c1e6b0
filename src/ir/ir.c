#include "ir/ir.h"

#include <assert.h>

#define X(id, text, args, flags) [OP_##id] = {text, args, flags},
const struct ir_op_info ir_op_info[OP_COUNT] = {IR_OPS(X)};
#undef X

struct ir_kernel *ir_new_kernel(struct arena *arena, const char *name)
{
    struct ir_kernel *kernel = ARENA_NEW(arena, struct ir_kernel);
    kernel->name = name;
    kernel->global_offset_at = -1;
    VEC_PUSH(arena, kernel->locs, NO_LOC);
    VEC_PUSH(arena, kernel->objects, {.name = "memory", .argument = -1});
    return kernel;
}

struct ir_func *ir_new_func(struct arena *arena, struct ir_kernel *kernel)
{
    struct ir_func *fn = ARENA_NEW(arena, struct ir_func);
    fn->arena = arena;
    fn->kernel = kernel;
    VEC_RESERVE(arena, fn->insts, 256);
    VEC_RESERVE(arena, fn->blocks, 16);
    VEC_PUSH(arena, fn->insts, {.op = OP_NOP});
    ir_new_block(fn);
    return fn;
}

uint32_t ir_new_block(struct ir_func *fn)
{
    VEC_PUSH(fn->arena, fn->blocks, {.idom = IR_NO_BLOCK, .merge = IR_NO_BLOCK, .latch = IR_NO_BLOCK});
    return fn->blocks.count - 1;
}

ir_ref ir_append(struct ir_func *fn, uint32_t block, struct ir_inst inst)
{
    ir_ref ref = fn->insts.count;
    inst.block = block;
    VEC_PUSH(fn->arena, fn->insts, inst);
    ir_ref_vec *list = inst.op == OP_PHI ? &ir_block_at(fn, block)->phis : &ir_block_at(fn, block)->insts;
    VEC_PUSH(fn->arena, *list, ref);
    return ref;
}

void ir_jump(struct ir_func *fn, uint32_t from, uint32_t to)
{
    struct ir_block *block = ir_block_at(fn, from);
    block->exit = IR_EXIT_JUMP;
    block->succs[0] = to;
    VEC_PUSH(fn->arena, ir_block_at(fn, to)->preds, from);
}

void ir_branch(struct ir_func *fn, uint32_t from, ir_ref condition, uint32_t if_true, uint32_t if_false)
{
    ir_jump(fn, from, if_true);
    if (if_true == if_false)
        return;
    struct ir_block *block = ir_block_at(fn, from);
    block->exit = IR_EXIT_BRANCH;
    block->condition = condition;
    block->succs[1] = if_false;
    VEC_PUSH(fn->arena, ir_block_at(fn, if_false)->preds, from);
}

unsigned ir_pred_index(const struct ir_block *block, uint32_t pred)
{
    unsigned index = 0;
    while (index < block->preds.count && block->preds.items[index] != pred)
        index++;
    assert(index < block->preds.count);
    return index;
}

struct ir_inst ir_opposite(struct ir_inst compare)
{
    static const uint8_t opposites[OP_COUNT] = {
        [OP_EQ] = OP_NE,     [OP_NE] = OP_EQ,     [OP_LT_S] = OP_LE_S,
        [OP_LE_S] = OP_LT_S, [OP_LT_U] = OP_LE_U, [OP_LE_U] = OP_LT_U};
    if (compare.op == OP_FCMP) {
        compare.imm ^= IR_LESS | IR_EQUAL | IR_GREATER | IR_UNORDERED;
        return compare;
    }
    return (struct ir_inst){
        .op = opposites[compare.op], .type = compare.type, .args = {compare.args[1], compare.args[0]}};
}

struct source_loc ir_first_line(const struct ir_kernel *kernel)
{
    VEC_FOR_EACH (loc, kernel->locs)
        if (loc->line)
            return *loc;
    return kernel->locs.items[1];
}
