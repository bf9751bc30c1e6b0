/* Which work-items a region must visit. One whose work is all uniform runs just once. One whose work is all
 * under `if (local_id < s)`, as each step of a tree reduction is, stops at the wavefront that holds s.
 *
 * Needs: needed values, slots.
 */
#include "simt/plan.h"

static bool does_per_item_work(const struct plan *plan, uint32_t b)
{
    const struct ir_block *block = ir_block_at(plan->fn, b);
    VEC_FOR_EACH (ref, block->insts)
        if (plan->values[*ref].is_needed && (varies(plan, *ref) || ir_at(plan->fn, *ref)->op == OP_ATOMIC))
            return true;
    VEC_FOR_EACH (phi, block->phis)
        if (plan->values[*phi].is_needed && varies(plan, *phi) && !plan->values[*phi].is_carried)
            return true;
    for (unsigned i = 0; i < ir_succ_count(block); i++) {
        const struct ir_block *succ = ir_block_at(plan->fn, block->succs[i]);
        VEC_FOR_EACH (phi, succ->phis)
            if (needs_copy(plan, *phi, ir_pred_index(succ, b)))
                return true;
    }
    return false;
}

static bool has_work(const struct plan *plan, uint32_t first, uint32_t end)
{
    for (uint32_t b = first; b < end; b++)
        if (does_per_item_work(plan, b) || varies(plan, ir_block_at(plan->fn, b)->condition))
            return true;
    return false;
}

static bool is_query(const struct ir_func *fn, ir_ref ref, unsigned query)
{
    return ir_at(fn, ref)->op == OP_QUERY && ir_at(fn, ref)->imm == query;
}

static bool is_place_in_row(const struct plan *plan, ir_ref ref)
{
    const struct ir_inst *sum = ir_at(plan->fn, ref);
    if (plan->slicing.lanes == 1)
        return is_query(plan->fn, ref, IR_Q_SLICE_ORIGIN);
    return sum->op == OP_ADD && is_query(plan->fn, sum->args[0], IR_Q_SLICE_ORIGIN) &&
           is_query(plan->fn, sum->args[1], IR_Q_SLICE_LANE);
}

/* What follows for the work-items in which the condition is `holds`. */
static struct bound bound_from(const struct plan *plan, ir_ref condition, bool holds)
{
    struct ir_inst test = *ir_at(plan->fn, condition);
    if (test.op == OP_AND ? holds : test.op == OP_OR && !holds) {
        struct bound first = bound_from(plan, test.args[0], holds);
        return first.value ? first : bound_from(plan, test.args[1], holds);
    }
    if (!ir_has_flag(&test, OPF_COMPARES) || test.op == OP_FCMP || !is_derived(plan, condition))
        return (struct bound){0};
    if (!holds)
        test = ir_opposite(test);
    if (test.op == OP_NE)
        return (struct bound){0};
    unsigned side = test.op == OP_EQ && is_place_in_row(plan, test.args[1]);
    if (!is_place_in_row(plan, test.args[side]) || varies(plan, test.args[!side]))
        return (struct bound){0};
    return (struct bound){test.args[!side], test.op == OP_EQ ? OP_LE_U : test.op};
}

static bool is_empty_arm(const struct plan *plan, uint32_t first, uint32_t end)
{
    return end == first + 1 && !ir_block_at(plan->fn, first)->insts.count;
}

static struct bound find_bound(const struct plan *plan, const struct region *region)
{
    uint32_t head = region->first;
    while (head + 1 < region->end && !ir_block_at(plan->fn, head)->condition &&
           !is_loop_header(ir_block_at(plan->fn, head + 1)))
        head++;
    const struct ir_block *block = ir_block_at(plan->fn, head);
    if (!is_if_head(block) || block->merge >= region->end || has_work(plan, region->first, head) ||
        does_per_item_work(plan, head) || has_work(plan, block->merge, region->end))
        return (struct bound){0};
    if (is_empty_arm(plan, block->succs[1], block->merge))
        return bound_from(plan, block->condition, true);
    return is_empty_arm(plan, head + 1, block->succs[1]) ? bound_from(plan, block->condition, false)
                                                         : (struct bound){0};
}

void find_coverage(struct plan *plan)
{
    VEC_FOR_EACH (region, plan->regions) {
        region->is_uniform = !has_work(plan, region->first, region->end);
        region->row_slices = plan->slicing.count[0];
        region->bound = find_bound(plan, region);
        const struct ir_inst *limit = ir_at(plan->fn, region->bound.value);
        if (limit->op != OP_CONST || limit->imm >= plan->slicing.row_length ||
            plan->fn->kernel->observes_wave)
            continue;
        uint64_t items = limit->imm + (region->bound.op == OP_LE_S || region->bound.op == OP_LE_U);
        region->row_slices = (uint32_t)MAX(divide_up(items, plan->slicing.lanes), 1);
        region->bound = (struct bound){0};
    }
}
