/* What a lifted kernel can observe, which decides how freely it may be scheduled. */
#include "ir/lift/lifter.h"

static void note_query(struct ir_kernel *kernel, unsigned query)
{
    unsigned first = query < IR_Q_DIMENSIONS ? query - query % 3 : query;
    if (first == IR_Q_LOCAL_ID || first == IR_Q_GROUP_ID || first == IR_Q_ABSOLUTE_ID)
        kernel->dimensions_used |= (uint8_t)(1U << query % 3);
    kernel->observes_group |= first == IR_Q_LOCAL_ID || first == IR_Q_GROUP_ID ||
                              first == IR_Q_CURRENT_SIZE || first == IR_Q_GROUP_BASE;
    kernel->observes_wave |= first == IR_Q_LANE_ID;
    kernel->private_escapes |= first == IR_Q_PRIVATE_BASE;
}

/* In reverse postorder, a block on a cycle lies between the ends of some edge that runs back. */
static bool *blocks_in_cycles(const struct ir_func *fn)
{
    bool *in_cycle = ARENA_ARRAY(fn->arena, bool, fn->blocks.count);
    uint32_t cycle_end = 0;
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        VEC_FOR_EACH (pred, ir_block_at(fn, b)->preds)
            if (*pred >= b)
                cycle_end = MAX(cycle_end, *pred + 1);
        in_cycle[b] = b < cycle_end;
    }
    return in_cycle;
}

static bool has_news(const struct ir_func *fn, ir_ref ref, const bool *is_news)
{
    struct ir_operands operands = ir_operands(fn, ref);
    for (unsigned i = 0; i < operands.count; i++)
        if (is_news[operands.refs[i]])
            return true;
    return false;
}

static bool spread_news(const struct ir_func *fn, const ir_ref_vec *list, bool *is_news)
{
    bool changed = false;
    VEC_FOR_EACH (ref, *list) {
        const struct ir_inst *inst = ir_at(fn, *ref);
        bool hears = inst->op == OP_ATOMIC || (inst->op == OP_LOAD && inst->access.is_volatile);
        if (!is_news[*ref] && (hears || has_news(fn, *ref, is_news)))
            changed = is_news[*ref] = true;
    }
    return changed;
}

/* Can what others write while a loop runs, the news, decide a branch in a loop? News that goes into a
 * work-item's own memory is lost sight of, so that counts too. */
static bool can_wait(const struct ir_func *fn, const bool *in_cycle)
{
    bool *is_news = ARENA_ARRAY(fn->arena, bool, fn->insts.count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t b = 0; b < fn->blocks.count; b++)
            if (in_cycle[b]) {
                changed |= spread_news(fn, &ir_block_at(fn, b)->phis, is_news);
                changed |= spread_news(fn, &ir_block_at(fn, b)->insts, is_news);
            }
    }
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        const struct ir_block *block = ir_block_at(fn, b);
        if (in_cycle[b] && is_news[block->condition])
            return true;
        VEC_FOR_EACH (ref, block->insts) {
            const struct ir_inst *inst = ir_at(fn, *ref);
            if (inst->op == OP_STORE && is_news[inst->args[2]] && inst->access.space != IR_SPACE_GLOBAL)
                return true;
        }
    }
    return false;
}

void survey_kernel(const struct ir_func *fn)
{
    struct ir_kernel *kernel = fn->kernel;
    const bool *in_cycle = blocks_in_cycles(fn);
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        kernel->has_loop |= in_cycle[b];
        VEC_FOR_EACH (ref, ir_block_at(fn, b)->insts) {
            const struct ir_inst *inst = ir_at(fn, *ref);
            if (inst->op == OP_QUERY)
                note_query(kernel, (unsigned)inst->imm);
            kernel->has_barrier |= inst->op == OP_BARRIER;
            kernel->observes_wave |= inst->op == OP_BALLOT || inst->op == OP_SHUFFLE;
            kernel->observes_group |= inst->access.space == IR_SPACE_GROUP;
        }
    }
    kernel->can_wait = kernel->has_loop && can_wait(fn, in_cycle);
    kernel->observes_group |= kernel->has_barrier || kernel->observes_wave || kernel->can_wait;
}
