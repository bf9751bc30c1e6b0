/* Barriers in control flow that is not provably the same for the whole group.
 *
 * The kernel becomes a coroutine. At a barrier a work-item notes where to resume and yields; one loop,
 * which the whole group runs together, resumes all work-items until each has finished. That is linear in
 * size and right for any graph, even where the work-items reach different barriers. The price is that
 * values which live across a barrier are no longer known to be uniform.
 *
 *     entry;  state = 0
 *     do { word = 0;  barrier
 *          go to resume[state] ... yield:
 *          if (state != done) word = 1;  barrier
 *          again = word;  barrier } while (again)
 */
#include "ir/cfg.h"
#include "simt/plan.h"

/* Moves the exit and the instructions from `first` on into a new block. */
static uint32_t split_block(struct ir_func *fn, uint32_t number, uint32_t first)
{
    uint32_t tail_number = ir_new_block(fn);
    struct ir_block *head = ir_block_at(fn, number), *tail = ir_block_at(fn, tail_number);
    for (uint32_t i = first; i < head->insts.count; i++) {
        ir_at(fn, head->insts.items[i])->block = tail_number;
        VEC_PUSH(fn->arena, tail->insts, head->insts.items[i]);
    }
    head->insts.count = first;
    tail->exit = head->exit;
    tail->condition = head->condition;
    for (unsigned i = 0; i < ir_succ_count(head); i++) {
        struct ir_block *succ = ir_block_at(fn, tail->succs[i] = head->succs[i]);
        succ->preds.items[ir_pred_index(succ, number)] = tail_number;
    }
    head->condition = IR_NONE;
    ir_jump(fn, number, tail_number);
    return tail_number;
}

/* The blocks after which a work-item yields. The first is the entry's part before any barrier. */
static ir_index_vec cut_at_barriers(struct ir_func *fn)
{
    ir_index_vec cuts = {0};
    VEC_PUSH(fn->arena, cuts, 0);
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        ir_ref_vec insts = ir_block_at(fn, b)->insts;
        uint32_t i = 0;
        while (i < insts.count && ir_at(fn, insts.items[i])->op != OP_BARRIER)
            i++;
        if (b == 0) {
            split_block(fn, b, i);
        } else if (i < insts.count) {
            split_block(fn, b, i + 1);
            ir_block_at(fn, b)->insts.count--;
            VEC_PUSH(fn->arena, cuts, b);
        }
    }
    return cuts;
}

static ir_ref access_word(struct ir_builder *b, ir_ref stored)
{
    struct ir_inst inst = {.op = stored ? OP_STORE : OP_LOAD,
                           .type = stored ? IR_VOID : IR_I32,
                           .args = {ir_query(b, IR_Q_SCRATCH_WORD), IR_NONE, stored},
                           .access = {.space = IR_SPACE_SCRATCH, .size = 4, .alignment = 4}};
    return ir_emit(b, inst);
}

static ir_ref read_state(struct ir_builder *b, uint32_t state)
{
    return ir_emit(b, (struct ir_inst){.op = OP_GET, .type = IR_I32, .imm = state});
}

static void barrier(struct ir_builder *b)
{
    ir_emit(b, (struct ir_inst){.op = OP_BARRIER});
}

static void build_loop(struct ir_func *fn, uint32_t header, uint32_t yield, ir_index_vec resumes, uint32_t state)
{
    uint32_t unfinished = ir_new_block(fn), latch = ir_new_block(fn), end = ir_new_block(fn);
    struct ir_builder b = {.fn = fn, .is_literal = true, .block = header};
    access_word(&b, ir_i32(&b, 0));
    barrier(&b);
    ir_dispatch(fn, header, read_state(&b, state), resumes.items, resumes.count);

    b.block = yield;
    ir_branch(fn, yield, ir_with_const(&b, OP_NE, read_state(&b, state), resumes.count - 1), unfinished, latch);
    b.block = unfinished;
    access_word(&b, ir_i32(&b, 1));
    ir_jump(fn, unfinished, latch);

    b.block = latch;
    barrier(&b);
    ir_ref again = ir_with_const(&b, OP_NE, access_word(&b, IR_NONE), 0);
    barrier(&b);
    ir_branch(fn, latch, again, header, end);
}

void yield_at_barriers(struct ir_func *fn)
{
    ir_index_vec cuts = cut_at_barriers(fn), resumes = {0};
    uint32_t state = ir_demote_to_variables(fn), block_count = fn->blocks.count;
    uint32_t header = ir_new_block(fn), yield = ir_new_block(fn);

    for (uint32_t b = 0; b < block_count; b++)
        if (ir_block_at(fn, b)->exit == IR_EXIT_RETURN) {
            ir_set_constant(fn, b, state, cuts.count);
            ir_jump(fn, b, yield);
        }
    VEC_FOR_EACH(cut, cuts) {
        uint32_t resume = ir_block_at(fn, *cut)->succs[0];
        ir_set_constant(fn, *cut, state, resumes.count);
        ir_redirect(fn, *cut, resume, *cut ? yield : header);
        VEC_PUSH(fn->arena, resumes, resume);
    }
    VEC_PUSH(fn->arena, resumes, yield);
    build_loop(fn, header, yield, resumes, state);
    ir_build_ssa(fn, state + 1);
    ir_make_reducible(fn);
}
