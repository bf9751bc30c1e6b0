/* What each value may differ with: the lane, the slice's place in the tile, or nothing.
 *
 * This is data flow, and structure makes the control part of it simple: a phi after an `if`, or after a
 * loop, differs in the ways that the condition does. A phi in a loop's header does not, since the lanes
 * that are still in the loop have all been round it equally often.
 *
 * Needs: regions. One pass more than the loops nest, as a rule.
 */
#include "simt/plan.h"

static unsigned of_query(const struct plan *plan, unsigned query)
{
    switch (query) {
    case IR_Q_SLICE_LANE: return BY_LANE;
    case IR_Q_SLICE_ORIGIN: return BY_X;
    case IR_Q_SLICE_ORIGIN + 1:
    case IR_Q_SLICE_ORIGIN + 2: return BY_ROW;
    case IR_Q_PRIVATE_BASE: return plan->every_way & ~(unsigned)BY_LANE;
    default: return 0;
    }
}

static unsigned of_inst(const struct plan *plan, const struct ir_inst *inst)
{
    unsigned ways = 0;
    for (unsigned i = 0; i < ir_op_info[inst->op].arg_count; i++)
        ways |= varies(plan, inst->args[i]);

    switch (inst->op) {
    case OP_QUERY: return of_query(plan, (unsigned)inst->imm);
    case OP_ATOMIC:
    case OP_SHUFFLE: return plan->every_way;
    case OP_BALLOT:
    case OP_CLOCK: return BY_WAVE;
    case OP_LOAD:
    case OP_STORE:
        return ways | (inst->access.space == IR_SPACE_PRIVATE ? of_query(plan, IR_Q_PRIVATE_BASE) : 0) |
               (inst->access.is_volatile && !(inst->flags & IR_AS_IF_UNIFORM) ? BY_WAVE : 0);
    default: return ways;
    }
}

static unsigned of_phi(const struct plan *plan, const struct ir_block *block, const ir_ref *inputs)
{
    if (is_loop_header(block))
        return varies(plan, inputs[0]) | varies(plan, inputs[1]);
    unsigned control = varies(plan, ir_block_at(plan->fn, block->idom)->condition);
    if (block->preds.count == 1)
        return varies(plan, inputs[0]) | control;
    /* With one value to choose from, the lanes agree; but a wavefront that skipped its arm has none. */
    if (control && (ir_is_undef(plan->fn, inputs[0]) || ir_is_undef(plan->fn, inputs[1])))
        control = BY_WAVE;
    return varies(plan, inputs[0]) | varies(plan, inputs[1]) | control;
}

static bool widen_to(struct plan *plan, ir_ref ref, unsigned ways)
{
    bool grows = ways & ~varies(plan, ref);
    plan->values[ref].varies |= (uint8_t)ways;
    return grows;
}

/* Another region has other wavefronts, so there such a value differs from slice to slice. */
static bool cross_regions(struct plan *plan, ir_ref value, uint32_t user_block)
{
    return (varies(plan, value) & BY_WAVE) && region_of_value(plan, value) != plan->region_of[user_block] &&
           widen_to(plan, value, plan->every_way & ~(unsigned)BY_LANE);
}

static bool propagate(struct plan *plan, uint32_t b)
{
    const struct ir_block *block = ir_block_at(plan->fn, b);
    bool changed = false;
    VEC_FOR_EACH (phi, block->phis) {
        const ir_ref *inputs = ir_at(plan->fn, *phi)->inputs;
        for (uint32_t i = 0; i < block->preds.count; i++)
            changed |= cross_regions(plan, inputs[i], b) + cross_regions(plan, *phi, block->preds.items[i]);
        changed |= widen_to(plan, *phi, of_phi(plan, block, inputs));
    }
    VEC_FOR_EACH (ref, block->insts) {
        const struct ir_inst *inst = ir_at(plan->fn, *ref);
        for (unsigned i = 0; i < ir_op_info[inst->op].arg_count; i++)
            changed |= cross_regions(plan, inst->args[i], b);
        changed |= widen_to(plan, *ref, of_inst(plan, inst));
    }
    return cross_regions(plan, block->condition, b) || changed;
}

bool is_linear(const struct ir_func *fn, const struct ir_inst *inst)
{
    bool by_constant = ir_at(fn, inst->args[1])->op == OP_CONST;
    return inst->op == OP_ADD || inst->op == OP_SUB || inst->op == OP_SEXT || inst->op == OP_ZEXT ||
           (by_constant && (inst->op == OP_MUL || inst->op == OP_SHL));
}

static void classify(struct plan *plan, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(plan->fn, ref);
    struct value_plan *value = &plan->values[ref];
    bool is_pure = ir_has_flag(inst, OPF_PURE) && !(value->varies & BY_WAVE);
    unsigned cost = is_pure ? 1 : UINT8_MAX;
    value->is_geometric = is_pure;
    value->is_pattern =
        is_pure && (inst->op == OP_QUERY ? inst->imm == IR_Q_SLICE_LANE : inst->op != OP_UNDEF);
    value->is_regular = is_pure && is_linear(plan->fn, inst);
    value->is_loaded = (value->varies & BY_LANE) && ir_has_flag(inst, OPF_READS);

    struct ir_operands operands = ir_operands(plan->fn, ref);
    for (unsigned i = 0; i < operands.count; i++) {
        const struct value_plan *operand = &plan->values[operands.refs[i]];
        cost += operand->cost;
        value->is_geometric &= operand->is_geometric;
        value->is_pattern &= operand->is_pattern;
        value->is_regular &= operand->is_regular;
        value->is_loaded |= operand->is_loaded;
    }
    value->cost = value->varies ? (uint8_t)MIN(cost, UINT8_MAX) : 0;
    value->is_geometric |= !value->varies;
    value->is_pattern &= value->cost <= MAX_DERIVED_COST;
    value->is_regular |= value->is_pattern || !(value->varies & BY_LANE);
}

void analyse_divergence(struct plan *plan)
{
    const struct ir_func *fn = plan->fn;
    plan->values = ARENA_ARRAY(fn->arena, struct value_plan, fn->insts.count);
    plan->end_of = ARENA_ARRAY(fn->arena, uint32_t, fn->blocks.count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t b = 0; b < fn->blocks.count; b++)
            changed |= propagate(plan, b);
    }
    uint32_t position = 0;
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        VEC_FOR_EACH (phi, ir_block_at(fn, b)->phis) {
            classify(plan, *phi);
            plan->values[*phi].position = position;
        }
        VEC_FOR_EACH (ref, ir_block_at(fn, b)->insts) {
            classify(plan, *ref);
            plan->values[*ref].position = ++position;
        }
        plan->end_of[b] = ++position;
        position++;
    }
}
