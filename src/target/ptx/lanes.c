/* Barriers, ballots and shuffles.
 *
 * The threads of a warp are scheduled one by one, so the hardware cannot say which of them "are active". The
 * program works that out as it goes: each branch that may divide a wavefront takes a ballot, which gives the
 * mask of each arm, or of the loop's next trip. An operation waits for all the lanes of its mask.
 */
#include "target/ptx/writer.h"

/* ---- What varies within a group ---- */

static bool varies_by_itself(const struct ir_inst *inst)
{
    if (inst->op == OP_QUERY)
        return inst->imm == IR_Q_LOCAL_ID || inst->imm == IR_Q_PRIVATE_BASE;
    if (inst->op == OP_LOAD)
        return inst->access.is_volatile || inst->access.space == IR_SPACE_PRIVATE ||
               inst->access.space == IR_SPACE_FLAT;
    return inst->op != OP_PHI && !ir_is_pure(inst);
}

static bool spread(const struct ir_func *fn, const ir_ref_vec *list, bool all_vary, struct ptx_value *values)
{
    bool changed = false;
    VEC_FOR_EACH (ref, *list) {
        struct ir_operands operands = ir_operands(fn, *ref);
        bool varies = all_vary || varies_by_itself(ir_at(fn, *ref));
        for (unsigned i = 0; i < operands.count; i++)
            varies |= values[operands.refs[i]].is_varying;
        if (varies && !values[*ref].is_varying)
            changed = values[*ref].is_varying = true;
    }
    return changed;
}

static bool divides(const struct ir_block *block, const struct ptx_value *values)
{
    return block->exit == IR_EXIT_BRANCH && values[block->condition].is_varying;
}

/* The blocks that a branch governs, up to the one where all meet again: its arms, or a latch's loop. */
struct span {
    uint32_t begin, end;
};

static struct span span_of(const struct ir_func *fn, uint32_t number)
{
    const struct ir_block *block = ir_block_at(fn, number);
    return block->merge != IR_NO_BLOCK ? (struct span){number + 1, block->merge}
                                       : (struct span){block->succs[0], block->succs[1]};
}

static void find_varying(const struct ir_func *fn, struct ptx_value *values)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t b = 0; b < fn->blocks.count; b++) {
            const struct ir_block *block = ir_block_at(fn, b);
            changed |= spread(fn, &block->phis, false, values);
            changed |= spread(fn, &block->insts, false, values);
            if (divides(block, values))
                changed |= spread(fn, &ir_block_at(fn, span_of(fn, b).end)->phis, true, values);
        }
    }
}

/* By block, and one more: how many barriers, or else ballots and shuffles, come before it. */
static const uint32_t *count_convergent(const struct ir_func *fn, bool barriers)
{
    uint32_t *before = ARENA_ARRAY(fn->arena, uint32_t, fn->blocks.count + 1);
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        before[b + 1] = before[b];
        VEC_FOR_EACH (ref, ir_block_at(fn, b)->insts) {
            const struct ir_inst *inst = ir_at(fn, *ref);
            before[b + 1] += ir_has_flag(inst, OPF_CONVERGENT) && (inst->op == OP_BARRIER) == barriers;
        }
    }
    return before;
}

static bool divides_any(const struct ir_func *fn, const struct ptx_value *values, uint32_t number,
                        const uint32_t *before)
{
    return divides(ir_block_at(fn, number), values) &&
           before[span_of(fn, number).begin] != before[span_of(fn, number).end];
}

static bool all_reach_each_barrier(const struct ir_func *fn, const struct ptx_value *values)
{
    const uint32_t *before = count_convergent(fn, true);
    for (uint32_t b = 0; b < fn->blocks.count; b++)
        if (divides_any(fn, values, b, before))
            return false;
    return true;
}

bool ptx_needs_whole_barriers(const struct ir_func *fn)
{
    if (!count_convergent(fn, false)[fn->blocks.count])
        return false;
    struct ptx_value *values = ARENA_ARRAY(fn->arena, struct ptx_value, fn->insts.count);
    find_varying(fn, values);
    return !all_reach_each_barrier(fn, values);
}

/* ---- Masks. They count from 1, so that 0 can stand for one that is not yet chosen. ---- */

enum { FIRST_MASK = 1 };

void ptx_plan_lanes(struct ptx_writer *w)
{
    const struct ir_func *fn = w->fn;
    find_varying(fn, w->values);
    w->has_aligned_barriers = w->options->has_whole_barriers || all_reach_each_barrier(fn, w->values);
    w->mask_count = FIRST_MASK + 1;
    const uint32_t *before = count_convergent(fn, false);
    if (!before[fn->blocks.count])
        return;

    uint32_t *masks = w->masks = ARENA_ARRAY(fn->arena, uint32_t, fn->blocks.count);
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        const struct ir_block *block = ir_block_at(fn, b);
        if (!masks[b])
            masks[b] = b ? masks[b - 1] : FIRST_MASK;
        if (block->latch != IR_NO_BLOCK && divides_any(fn, w->values, block->latch, before)) {
            masks[span_of(fn, block->latch).end] = masks[b];
            masks[b] = w->mask_count++;
        }
        if (block->merge != IR_NO_BLOCK && divides_any(fn, w->values, b, before)) {
            masks[block->merge] = masks[b];
            masks[block->succs[0]] = w->mask_count++;
            masks[block->succs[1]] = w->mask_count++;
        }
    }
}

/* The lanes of this wavefront that exist. Another one in the same warp is never waited for. */
void ptx_write_first_mask(struct ptx_writer *w)
{
    uint32_t wave_size = w->fn->kernel->wave_size, items = w->options->group_items;
    if (!w->masks)
        return;
    if (wave_size == PTX_WARP_SIZE && items && items % PTX_WARP_SIZE == 0) {
        ptx_line(w, "mov.b32 %%m%d, -1", FIRST_MASK);
        return;
    }
    ptx_line(w, "mov.u32 %%t0, %%tid.x");
    ptx_line(w, "and.b32 %%t0, %%t0, -%u", wave_size);
    ptx_line(w, "mov.u32 %%t1, %%ntid.x");
    ptx_line(w, "sub.s32 %%t1, %%t1, %%t0");
    ptx_line(w, "min.u32 %%t1, %%t1, %u", wave_size);
    ptx_line(w, "shl.b32 %%t1, -1, %%t1"); /* which is 0 for a count of 32 */
    ptx_line(w, "not.b32 %%t1, %%t1");
    ptx_line(w, "and.b32 %%t0, %%t0, %d", PTX_WARP_SIZE - 1);
    ptx_line(w, "shl.b32 %%m%d, %%t1, %%t0", FIRST_MASK);
}

void ptx_write_next_masks(struct ptx_writer *w, uint32_t number)
{
    const struct ir_block *block = ir_block_at(w->fn, number);
    if (!w->masks || block->exit == IR_EXIT_RETURN)
        return;
    uint32_t own = w->masks[number], first = w->masks[block->succs[0]];
    if (block->exit == IR_EXIT_JUMP) {
        if (first != own && ir_block_at(w->fn, block->succs[0])->latch != IR_NO_BLOCK)
            ptx_line(w, "mov.b32 %%m%u, %%m%u", first, own);
    } else if (w->masks[block->succs[1]] != own) {
        ptx_line(w, "vote.sync.ballot.b32 %%m%u, %s, %%m%u", first, OPERAND(block->condition), own);
        if (block->merge != IR_NO_BLOCK)
            ptx_line(w, "xor.b32 %%m%u, %%m%u, %%m%u", w->masks[block->succs[1]], own, first);
    }
}

void ptx_write_convergent(struct ptx_writer *w, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(w->fn, ref);
    if (inst->op == OP_BARRIER) {
        ptx_line(w, "barrier.sync%s 0", w->has_aligned_barriers ? ".aligned" : "");
        return;
    }
    uint32_t mask = w->masks[inst->block];
    const struct ir_inst *first = ir_at(w->fn, inst->args[0]);
    if (inst->access.is_volatile)
        ptx_line(w, "bar.warp.sync %%m%u", mask);
    if (inst->op == OP_SHUFFLE) {
        ptx_line(w, "shfl.sync.idx.b32 %s, %s, %s, %d, %%m%u", OPERAND(ref), OPERAND(inst->args[0]),
                 OPERAND(inst->args[1]), PTX_WARP_SIZE - 1, mask);
    } else if (first->op == OP_CONST && first->imm) {
        ptx_line(w, "cvt.u64.u32 %s, %%m%u", OPERAND(ref), mask);
    } else {
        ptx_line(w, "vote.sync.ballot.b32 %%t0, %s, %%m%u", OPERAND(inst->args[0]), mask);
        ptx_line(w, "cvt.u64.u32 %s, %%t0", OPERAND(ref));
    }
}
