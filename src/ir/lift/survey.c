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

static bool any_operand(const struct ir_func *fn, ir_ref ref, const bool *set)
{
    struct ir_operands operands = ir_operands(fn, ref);
    for (unsigned i = 0; i < operands.count; i++)
        if (set[operands.refs[i]])
            return true;
    return false;
}

static bool spread_news(const struct ir_func *fn, const ir_ref_vec *list, bool *is_news)
{
    bool changed = false;
    VEC_FOR_EACH (ref, *list) {
        const struct ir_inst *inst = ir_at(fn, *ref);
        bool hears = inst->op == OP_ATOMIC || (inst->op == OP_LOAD && inst->access.is_volatile);
        if (!is_news[*ref] && (hears || any_operand(fn, *ref, is_news)))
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

static void note_stride(const struct ir_func *fn, ir_ref factor)
{
    const struct ir_inst *load = ir_at(fn, factor);
    struct ir_strides *strides = &fn->kernel->strides;
    while (load->op == OP_SEXT || load->op == OP_ZEXT || load->op == OP_TRUNC)
        load = ir_at(fn, load->args[0]);
    if (!(load->flags & IR_INVARIANT) || ir_is_float(load->type) || strides->count == IR_MAX_STRIDES)
        return;
    for (unsigned i = 0; i < strides->count; i++)
        if (strides->offsets[i] == load->imm)
            return;
    strides->offsets[strides->count] = (uint32_t)load->imm;
    strides->sizes[strides->count++] = load->access.size;
}

static void find_strides(const struct ir_func *fn)
{
    bool *follows_an_id = ARENA_ARRAY(fn->arena, bool, fn->insts.count);
    VEC_FOR_EACH (block, fn->blocks) {
        VEC_FOR_EACH (phi, block->phis)
            follows_an_id[*phi] = any_operand(fn, *phi, follows_an_id);
        VEC_FOR_EACH (ref, block->insts) {
            const struct ir_inst *inst = ir_at(fn, *ref);
            bool is_id =
                inst->op == OP_QUERY && inst->imm < IR_Q_GROUP_SIZE && inst->imm / 3 * 3 != IR_Q_GROUP_ID;
            follows_an_id[*ref] = is_id || (ir_is_pure(inst) && any_operand(fn, *ref, follows_an_id));
            for (unsigned i = 0; inst->op == OP_MUL && i < 2; i++)
                if (follows_an_id[inst->args[!i]])
                    note_stride(fn, inst->args[i]);
        }
    }
}

/* The most that one block stores, since several are as a rule alternatives. */
static uint32_t output_size(const struct ir_func *fn)
{
    uint32_t most = 0;
    VEC_FOR_EACH (block, fn->blocks) {
        uint32_t stored = 0;
        VEC_FOR_EACH (ref, block->insts) {
            const struct ir_inst *inst = ir_at(fn, *ref);
            if (inst->op == OP_ATOMIC || inst->access.is_volatile ||
                (inst->op == OP_FENCE && inst->access.scope > IR_SCOPE_GROUP))
                return 0;
            stored += inst->op == OP_STORE && inst->access.space == IR_SPACE_GLOBAL ? inst->access.size : 0;
        }
        most = MAX(most, stored);
    }
    return most;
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
            kernel->has_barrier |= inst->op == OP_BARRIER || inst->op == OP_YIELD;
            kernel->has_yield |= inst->op == OP_YIELD;
            kernel->observes_wave |= inst->op == OP_BALLOT || inst->op == OP_SHUFFLE;
            kernel->observes_group |= inst->access.space == IR_SPACE_GROUP;
        }
    }
    find_strides(fn);
    kernel->output_size = output_size(fn);
    kernel->can_wait = kernel->polls || (kernel->has_loop && can_wait(fn, in_cycle));
    kernel->observes_group |= kernel->has_barrier || kernel->observes_wave || kernel->can_wait;
}
