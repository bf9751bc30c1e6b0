/* One walk in block order. The rewriter may add ifs and loops of its own. */
#include "ir/cfg.h"
#include "target/spirv/lower.h"

struct open_if {
    struct ir_if copy;
    const struct ir_block *head;
};

struct copier {
    const struct ir_func *fn;
    struct ir_builder b;
    ir_ref *copies; /* by value */
    VEC(struct open_if) ifs;
};

static void enter(struct copier *c, uint32_t number)
{
    const struct ir_block *block = ir_block_at(c->fn, number);
    bool is_header = block->latch != IR_NO_BLOCK;
    if (is_header)
        ir_begin_loop(&c->b);
    else if (c->ifs.count && VEC_LAST(c->ifs).head->succs[1] == number)
        ir_begin_else(&c->b, &VEC_LAST(c->ifs).copy);
    else if (c->ifs.count && VEC_LAST(c->ifs).head->merge == number)
        ir_end_if(&c->b, &VEC_POP(c->ifs).copy);

    VEC_FOR_EACH (phi, block->phis) {
        const ir_ref *inputs = ir_at(c->fn, *phi)->inputs;
        ir_ref first = c->copies[inputs[0]];
        if (is_header)
            c->copies[*phi] = ir_loop_phi(&c->b, first);
        else if (block->preds.count == 1)
            c->copies[*phi] = ir_exit_phi(&c->b, first);
        else
            c->copies[*phi] = ir_merge(&c->b, first, c->copies[inputs[1]]);
    }
}

static enum ir_likelihood likelihood(const struct ir_func *fn, const struct ir_block *head)
{
    if (ir_block_at(fn, head->succs[0])->is_cold)
        return IR_THEN_IS_COLD;
    return ir_block_at(fn, head->succs[1])->is_cold ? IR_ELSE_IS_COLD : IR_EITHER_ARM;
}

static void leave(struct copier *c, const struct ir_block *block)
{
    if (block->exit != IR_EXIT_BRANCH)
        return;
    ir_ref condition = c->copies[block->condition];
    if (block->merge != IR_NO_BLOCK) {
        VEC_PUSH(c->fn->arena, c->ifs, {ir_begin_if(&c->b, condition, likelihood(c->fn, block)), block});
        return;
    }
    VEC_FOR_EACH (phi, ir_block_at(c->fn, block->succs[0])->phis)
        ir_close_phi(&c->b, c->copies[*phi], c->copies[ir_at(c->fn, *phi)->inputs[1]]);
    ir_end_loop(&c->b, condition);
}

struct ir_func *copy_rewriting(const struct ir_func *fn, struct ir_rewriter rewriter)
{
    struct copier c = {.fn = fn,
                       .b = ir_start(fn->arena, fn->kernel),
                       .copies = ARENA_ARRAY(fn->arena, ir_ref, fn->insts.count)};
    for (uint32_t number = 0; number < fn->blocks.count; number++) {
        enter(&c, number);
        VEC_FOR_EACH (ref, ir_block_at(fn, number)->insts) {
            struct ir_inst inst = *ir_at(fn, *ref);
            for (unsigned i = 0; i < ir_op_info[inst.op].arg_count; i++)
                inst.args[i] = c.copies[inst.args[i]];
            c.b.loc = inst.loc;
            c.copies[*ref] = rewriter.emit(rewriter.context, &c.b, inst);
        }
        leave(&c, ir_block_at(fn, number));
    }
    ir_clean(c.b.fn);
    return c.b.fn;
}
