/* A cycle with several entries gets one new header, which dispatches on a variable that says where the
 * edge was going. Copying blocks instead could take exponential space.
 *
 * Needs: ordered blocks. A reducible function is left untouched, in linear time.
 */
#include "ir/cfg.h"

/* The first block that an edge runs back to without being dominated by it. */
static uint32_t first_false_header(const struct ir_func *fn)
{
    struct ir_dominators tree = ir_number_dominators(fn);
    for (uint32_t b = 0; b < fn->blocks.count; b++)
        VEC_FOR_EACH (pred, ir_block_at(fn, b)->preds)
            if (*pred >= b && !ir_dominates(&tree, b, *pred))
                return b;
    return IR_NO_BLOCK;
}

/* The blocks that `start` reaches, or is reached from, without passing an earlier block. */
static bool *reach(const struct ir_func *fn, uint32_t start, bool forward)
{
    bool *reached = ARENA_ARRAY(fn->arena, bool, fn->blocks.count);
    ir_index_vec work = {0};
    VEC_PUSH(fn->arena, work, start);
    while (work.count) {
        const struct ir_block *block = ir_block_at(fn, VEC_POP(work));
        const uint32_t *next = forward ? block->succs : block->preds.items;
        for (uint32_t i = forward ? ir_succ_count(block) : block->preds.count; i-- > 0;)
            if (next[i] >= start && !reached[next[i]]) {
                reached[next[i]] = true;
                VEC_PUSH(fn->arena, work, next[i]);
            }
    }
    return reached;
}

static ir_index_vec entries_of_cycle(const struct ir_func *fn, uint32_t first)
{
    const bool *after = reach(fn, first, true), *before = reach(fn, first, false);
    ir_index_vec entries = {0};
    for (uint32_t b = first; b < fn->blocks.count; b++) {
        bool is_entered = false;
        VEC_FOR_EACH (pred, ir_block_at(fn, b)->preds)
            is_entered |= !(after[*pred] && before[*pred]);
        if (after[b] && before[b] && is_entered)
            VEC_PUSH(fn->arena, entries, b);
    }
    return entries;
}

static void join_entries(struct ir_func *fn, ir_index_vec entries, uint32_t variable)
{
    uint32_t header = ir_new_block(fn);
    for (uint32_t i = 0; i < entries.count; i++) {
        uint32_t entry = entries.items[i];
        while (ir_block_at(fn, entry)->preds.count) {
            uint32_t edge = ir_new_block(fn);
            ir_redirect(fn, ir_block_at(fn, entry)->preds.items[0], entry, edge);
            ir_set_constant(fn, edge, variable, i);
            ir_jump(fn, edge, header);
        }
    }
    ir_ref which = ir_append(fn, header, (struct ir_inst){.op = OP_GET, .type = IR_I32, .imm = variable});
    ir_dispatch(fn, header, which, entries.items, entries.count);
}

void ir_make_reducible(struct ir_func *fn)
{
    uint32_t first = first_false_header(fn);
    if (first == IR_NO_BLOCK)
        return;
    uint32_t variable = ir_demote_to_variables(fn);
    do {
        join_entries(fn, entries_of_cycle(fn, first), variable);
        ir_order_blocks(fn);
        first = first_false_header(fn);
    } while (first != IR_NO_BLOCK);
    ir_build_ssa(fn, variable + 1);
}
