/* Simplifications of loops that need to know what varies.
 *
 * A counter that starts at a varying value and takes uniform steps becomes that start plus a uniform
 * counter. Addresses made from it then keep their shape, and all slices share the stepping.
 *
 * A loop with a barrier, which all work-items leave together, needs no phis at its exit: each would be a copy
 * from one slot to another.
 *
 * Needs: divergence. Spoils it. Keeps: the graph, regions.
 */
#include "ir/cfg.h"
#include "ir/fold.h"
#include "simt/plan.h"

/* Sees through the phis that only carry a value past paths which leave the loop. */
static ir_ref sole_source(const struct ir_func *fn, ir_ref ref)
{
    for (;;) {
        const struct ir_inst *phi = ir_at(fn, ref);
        const struct ir_block *block = ir_block_at(fn, phi->block);
        if (phi->op != OP_PHI || is_loop_header(block) || block->preds.count != 2)
            return ref;
        if (!ir_is_undef(fn, phi->inputs[0]) && !ir_is_undef(fn, phi->inputs[1]))
            return ref;
        ref = phi->inputs[ir_is_undef(fn, phi->inputs[0])];
    }
}

static ir_ref append(struct plan *plan, uint32_t block, struct ir_inst inst)
{
    VEC_PUSH(plan->fn->arena, plan->item.ranges,
             inst.op == OP_CONST ? ir_infer_range(&plan->item, &inst) : ir_full_range(inst.type));
    return ir_append(plan->fn, block, inst);
}

static void prepend(struct ir_func *fn, uint32_t block, ir_ref ref)
{
    ir_ref_vec *insts = &ir_block_at(fn, block)->insts;
    VEC_PUSH(fn->arena, *insts, ref);
    for (uint32_t i = insts->count - 1; i > 0; i--)
        insts->items[i] = insts->items[i - 1];
    insts->items[0] = ref;
}

static bool rebase_counter(struct plan *plan, uint32_t header, uint32_t index)
{
    struct ir_func *fn = plan->fn;
    ir_ref phi = ir_block_at(fn, header)->phis.items[index], start = ir_at(fn, phi)->inputs[0];
    struct ir_inst next = *ir_at(fn, sole_source(fn, ir_at(fn, phi)->inputs[1]));
    ir_ref step = next.args[next.args[0] == phi];
    if (!varies(plan, phi) || next.op != OP_ADD || next.args[next.args[0] != phi] != phi ||
        ir_at(fn, step)->block >= header || varies(plan, step))
        return false;

    /* With one lane there is no shape to keep, and slices share nothing that starts from memory. */
    if (plan->slicing.lanes == 1 && !plan->values[start].is_geometric)
        return false;

    /* The distance from the start can overflow where the counter does not, unless all is positive. */
    uint8_t flags = next.flags;
    if (ir_range_of(&plan->item, start).low < 0 || ir_range_of(&plan->item, step).low < 0)
        flags &= (uint8_t)~IR_NO_SIGNED_WRAP;

    struct ir_inst counter = *ir_at(fn, phi);
    counter.inputs = ARENA_ARRAY(fn->arena, ir_ref, 2);
    counter.inputs[0] = append(plan, header - 1, (struct ir_inst){.op = OP_CONST, .type = next.type});
    ir_ref distance = append(plan, header, counter);
    counter.inputs[1] = append(plan, ir_block_at(fn, header)->latch,
                               (struct ir_inst){.op = OP_ADD, .type = next.type, .args = {distance, step}});
    ir_ref_vec *phis = &ir_block_at(fn, header)->phis;
    phis->items[index] = VEC_POP(*phis);

    *ir_at(fn, phi) = (struct ir_inst){.op = OP_ADD,
                                       .type = next.type,
                                       .flags = flags,
                                       .block = header,
                                       .loc = next.loc,
                                       .args = {start, distance}};
    prepend(fn, header, phi);
    return true;
}

/* `counter < n` at the latch becomes `next < n + step`, so that the old count need not outlive the new. */
static bool test_next_count(struct plan *plan, uint32_t header)
{
    struct ir_func *fn = plan->fn;
    uint32_t latch = ir_block_at(fn, header)->latch;
    struct ir_inst test = *ir_at(fn, ir_block_at(fn, latch)->condition), counter = *ir_at(fn, test.args[0]);
    if ((test.op != OP_LT_S && test.op != OP_LT_U) || counter.op != OP_PHI || counter.block != header)
        return false;
    struct ir_inst next = *ir_at(fn, counter.inputs[1]);
    const ir_ref constants[] = {counter.inputs[0], next.args[1], test.args[1]};
    for (unsigned i = 0; i < COUNT_OF(constants); i++)
        if (ir_at(fn, constants[i])->op != OP_CONST || ir_at(fn, constants[i])->imm >= 1 << 28)
            return false;
    if (next.op != OP_ADD || next.args[0] != test.args[0])
        return false;
    uint64_t limit = ir_at(fn, test.args[1])->imm + ir_at(fn, next.args[1])->imm;
    test.args[0] = counter.inputs[1];
    test.args[1] = append(plan, latch, (struct ir_inst){.op = OP_CONST, .type = next.type, .imm = limit});
    ir_ref repeats = append(plan, latch, test);
    ir_block_at(fn, latch)->condition = repeats;
    return true;
}

/* A carried phi's slot holds the next iteration's value by the time the loop ends, so a copy of it stays. */
static bool drop_exit_phis(const struct plan *plan, uint32_t header, ir_ref *replacement)
{
    const struct ir_func *fn = plan->fn;
    uint32_t latch = ir_block_at(fn, header)->latch;
    bool changed = false;
    if (plan->region_of[header] == plan->region_of[latch] || varies(plan, ir_block_at(fn, latch)->condition))
        return false;
    VEC_FOR_EACH (phi, ir_block_at(fn, latch + 1)->phis) {
        ir_ref input = ir_at(fn, *phi)->inputs[0];
        while (replacement[input])
            input = replacement[input];
        if (ir_at(fn, input)->op != OP_PHI || ir_at(fn, input)->block != header || !varies(plan, input)) {
            replacement[*phi] = input;
            changed = true;
        }
    }
    return changed;
}

bool simplify_loops(struct plan *plan)
{
    struct ir_func *fn = plan->fn;
    uint32_t analysed = fn->insts.count;
    bool changed = false;
    for (uint32_t b = 0; b < fn->blocks.count; b++)
        for (uint32_t i = 0; is_loop_header(ir_block_at(fn, b)) && i < ir_block_at(fn, b)->phis.count; i++)
            changed |= ir_block_at(fn, b)->phis.items[i] < analysed && rebase_counter(plan, b, i);

    ir_ref *replacement = ARENA_ARRAY(fn->arena, ir_ref, fn->insts.count);
    for (uint32_t b = fn->blocks.count; b-- > 0;)
        if (is_loop_header(ir_block_at(fn, b)))
            changed |= drop_exit_phis(plan, b, replacement);
    ir_replace_uses(fn, replacement);
    for (uint32_t b = 0; b < fn->blocks.count; b++)
        changed |= is_loop_header(ir_block_at(fn, b)) && test_next_count(plan, b);
    if (changed)
        ir_clean(fn);
    return changed;
}
