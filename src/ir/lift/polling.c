/* Loops that do nothing but wait for memory to change.
 *
 * HSAIL promises only that earlier work-items make progress, but programs that were written on GPUs also
 * wait for later ones. So such a loop yields after each trip. Lanes that yield fall behind the rest of their
 * wavefront; in a kernel that could tell, they yield only all together.
 *
 * Needs: SSA, ordered blocks.
 */
#include "ir/cfg.h"
#include "ir/lift/lifter.h"
#include "ir/order.h"

struct loop {
    bool polls, works;
};

static bool is_in_loop(const struct ir_loop_nest *nest, uint32_t block, int32_t loop)
{
    int32_t around = nest->loop_of[block];
    while (around > loop)
        around = nest->parent_of[around];
    return around == loop;
}

/* By loop. Only innermost ones are of interest. */
static struct loop *describe_loops(const struct ir_func *fn, const struct ir_loop_nest *nest)
{
    struct loop *loops = ARENA_ARRAY(fn->arena, struct loop, fn->blocks.count);
    bool *is_steady = ARENA_ARRAY(fn->arena, bool, fn->insts.count); /* in its own loop */
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        int32_t loop = nest->loop_of[b];
        if (loop == IR_OUTSIDE_LOOPS)
            continue;
        if (nest->parent_of[loop] != IR_OUTSIDE_LOOPS)
            loops[nest->parent_of[loop]].works = true;
        VEC_FOR_EACH (ref, ir_block_at(fn, b)->insts) {
            const struct ir_inst *inst = ir_at(fn, *ref);
            bool has_steady_operands = true;
            for (unsigned i = 0; i < ir_op_info[inst->op].arg_count; i++)
                has_steady_operands &= !inst->args[i] || is_steady[inst->args[i]] ||
                                       !is_in_loop(nest, ir_at(fn, inst->args[i])->block, loop);
            is_steady[*ref] =
                has_steady_operands && (ir_is_pure(inst) || inst->access.space == IR_SPACE_CONSTANT);
            if (inst->op == OP_ATOMIC && inst->access.atomic == IR_ATOMIC_LOAD)
                loops[loop].polls |= has_steady_operands;
            else if (inst->op != OP_FENCE && inst->op != OP_CLOCK && inst->access.space != IR_SPACE_PRIVATE)
                loops[loop].works |= ir_has_flag(inst, OPF_WRITES);
        }
    }
    return loops;
}

static bool has_cross_lane(const struct ir_func *fn)
{
    VEC_FOR_EACH (block, fn->blocks)
        VEC_FOR_EACH (ref, block->insts)
            if (ir_at(fn, *ref)->op == OP_BALLOT || ir_at(fn, *ref)->op == OP_SHUFFLE)
                return true;
    return false;
}

/* `whole_wave` is the ballot of all lanes, or IR_NONE if any may yield alone. */
static void yield_on_edge(struct ir_builder *b, uint32_t header, unsigned edge, ir_ref whole_wave)
{
    struct ir_func *fn = b->fn;
    uint32_t first = ir_new_block(fn), yields = ir_new_block(fn), last = ir_new_block(fn);
    uint32_t *pred = &ir_block_at(fn, header)->preds.items[edge];
    struct ir_block *latch = ir_block_at(fn, *pred);
    latch->succs[latch->succs[0] != header] = first;
    VEC_PUSH(fn->arena, ir_block_at(fn, first)->preds, *pred);
    *pred = last;
    ir_block_at(fn, last)->exit = IR_EXIT_JUMP;
    ir_block_at(fn, last)->succs[0] = header;

    b->block = first;
    if (whole_wave)
        ir_branch(fn, first, ir_binary(b, OP_EQ, whole_wave, ballot(b, ir_bool(b, true))), yields, last);
    else
        ir_jump(fn, first, yields);
    b->block = yields;
    ir_emit(b, (struct ir_inst){.op = OP_YIELD});
    ir_jump(fn, yields, last);
}

void yield_while_polling(struct ir_func *fn)
{
    struct ir_loop_nest nest = ir_find_loops(fn->arena, fn);
    const struct loop *loops = describe_loops(fn, &nest);
    struct ir_builder b = {.fn = fn, .is_literal = true};
    ir_ref whole_wave = IR_NONE;
    for (uint32_t header = 0, count = fn->blocks.count; header < count; header++) {
        if (!loops[header].polls || loops[header].works)
            continue;
        if (!fn->kernel->polls && has_cross_lane(fn))
            whole_wave = ballot(&b, ir_bool(&b, true));
        fn->kernel->polls = true;
        for (unsigned edge = 0; edge < ir_block_at(fn, header)->preds.count; edge++)
            if (ir_block_at(fn, header)->preds.items[edge] >= header)
                yield_on_edge(&b, header, edge, whole_wave);
    }
    if (fn->kernel->polls)
        ir_order_blocks(fn);
}
