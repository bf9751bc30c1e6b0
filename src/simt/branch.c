/* Widening an `if`.
 *
 * One that the whole wavefront takes one way stays a branch. Otherwise both arms run under masks, each
 * skipped if no lane takes it, and their results are blended.
 */
#include "simt/phis.h"

enum {
    MAX_FLAT_WEIGHT = 10, /* an arm this light runs without a test for idle lanes */
    MEMORY_WEIGHT = 3,
    HEAVY = 100,
    MAX_RARE_VERSIONS = 4, /* nested constructs that get a second copy, if the innermost has a rare arm */
};

struct arm {
    uint32_t first, end;
    unsigned edge; /* 0 for the then arm */
    unsigned weight;
    ir_ref condition;
};

static unsigned weight_of(const struct widener *w, uint32_t first, uint32_t end)
{
    unsigned weight = end - first > 1 ? HEAVY : 0;
    VEC_FOR_EACH (ref, ir_block_at(w->item, first)->insts) {
        const struct ir_inst *inst = ir_at(w->item, *ref);
        const struct value_plan *value = &w->plan->values[*ref];
        bool is_slow =
            inst->op == OP_FDIV || inst->op == OP_FSQRT || (inst->op >= OP_DIV_S && inst->op <= OP_REM_U);
        if (value->is_needed && value->address &&
            (value->address->is_indexed || !(value->address->varies & BY_LANE)))
            weight += HEAVY;
        else if (value->is_needed && (is_slow || !(ir_is_pure(inst) || inst->op == OP_LOAD)))
            weight += MAX_FLAT_WEIGHT + 1;
        else if (value->is_needed)
            weight += value->address ? MEMORY_WEIGHT : 1;
    }
    return weight;
}

static struct arm arm_of(const struct widener *w, uint32_t head, unsigned edge)
{
    const struct ir_block *block = ir_block_at(w->item, head);
    struct arm arm = {block->succs[edge], edge ? block->merge : block->succs[1], edge, 0, block->condition};
    arm.weight = weight_of(w, arm.first, arm.end);
    return arm;
}

static ir_ref takes_arm(struct widener *w, const struct arm *arm, unsigned slice)
{
    ir_ref holds = value_at(w, arm->condition, slice);
    return arm->edge ? ir_not(w->b, holds) : holds;
}

static void widen_whole_arm(struct widener *w, const struct arm *arm, struct phi_values result)
{
    widen_blocks(w, arm->first, arm->end);
    read_inputs(w, result, arm->edge);
}

static void blend_inputs(struct widener *w, const struct arm *arm, struct phi_values result)
{
    FOR_EACH_PHI_SLICE (i, s, w, result) {
        ir_ref phi = result.phis.items[i], input = input_of(w, phi, arm->edge, s),
               *old = &result.values[i].at[s];
        const ir_ref *inputs = ir_at(w->item, phi)->inputs;
        if (ir_is_undef(w->item, inputs[arm->edge]))
            continue;
        if (ir_is_undef(w->item, inputs[!arm->edge]) || ir_is_undef(w->b->fn, *old))
            *old = input;
        else
            *old = as_varying(w, lanes_select(w->lanes, takes_arm(w, arm, s), input, *old),
                              varies(w->plan, phi));
    }
}

static void widen_masked_arm(struct widener *w, const struct arm *arm, struct phi_values result)
{
    struct mask outer = w->mask;
    w->mask = (struct mask){.varies = (uint8_t)(outer.varies | varies(w->plan, arm->condition))};
    w->mask.is_cut_by_ids = outer.is_cut_by_ids || w->plan->values[arm->condition].is_geometric;
    FOR_EACH_SLICE (s, w, w->mask.varies)
        w->mask.slices.at[s] = lanes_binary(w->lanes, OP_AND, mask_at(w, &outer, s), takes_arm(w, arm, s));
    ir_ref is_taken = any_lane(w, &w->mask);
    w->mask.has_a_lane = ir_is_const(w->b->fn, is_taken, true);

    if (arm->weight <= MAX_FLAT_WEIGHT || w->mask.has_a_lane) {
        widen_blocks(w, arm->first, arm->end);
        blend_inputs(w, arm, result);
    } else if (!ir_is_const(w->b->fn, is_taken, false)) {
        struct ir_if skip = ir_begin_if(w->b, is_taken, IR_EITHER_ARM);
        struct phi_values blended = same_phis(w, result);
        w->mask.has_a_lane = true;
        widen_blocks(w, arm->first, arm->end);
        blend_inputs(w, arm, blended);
        ir_end_if(w->b, &skip);
        merge_into(w, blended, result);
    }
    w->mask = outer;
}

/* The lighter arm goes first, so that blending happens where it can be skipped. */
static void widen_both_arms(struct widener *w, const struct arm *light, const struct arm *heavy,
                            struct phi_values result)
{
    fill_with_undef(w, result);
    widen_masked_arm(w, light, result);
    widen_masked_arm(w, heavy, result);
}

static bool chooses_only_scalars(const struct widener *w, const struct arm arms[2], struct phi_values result)
{
    bool any_vector = false;
    VEC_FOR_EACH (phi, result.phis)
        any_vector |= varies(w->plan, *phi) & BY_LANE;
    return !arms[0].weight && !arms[1].weight && !any_vector;
}

static bool is_rare(const struct widener *w, const struct arm *arm)
{
    VEC_FOR_EACH (ref, ir_block_at(w->item, arm->first)->insts)
        if (ir_at(w->item, *ref)->flags & IR_IS_RARE)
            return true;
    return false;
}

void widen_if(struct widener *w, uint32_t head)
{
    struct arm arms[2] = {arm_of(w, head, 0), arm_of(w, head, 1)};
    struct phi_values result = phis_of(w, ir_block_at(w->item, head)->merge);
    bool diverges = varies(w->plan, arms[0].condition) & w->spread;
    bool has_rare_arm = is_rare(w, &arms[0]) || is_rare(w, &arms[1]);
    const struct arm
        *first = &arms[has_rare_arm ? is_rare(w, &arms[0]) : diverges && arms[1].weight > arms[0].weight],
        *second = &arms[!first->edge];

    remark_on_control(w, first->condition, SIMT_BRANCH);
    ir_ref all_take_first = ir_bool(w->b, false);
    bool is_masked = diverges || (w->region && chooses_only_scalars(w, arms, result));
    if (!is_masked || (has_rare_arm && w->versions < MAX_RARE_VERSIONS) ||
        (first->weight > MAX_FLAT_WEIGHT && deserves_full_path(w, first->condition)))
        all_take_first = surely(w, first->condition, !first->edge);

    bool splits = ir_at(w->b->fn, all_take_first)->op != OP_CONST;
    if (ir_is_const(w->b->fn, all_take_first, true)) {
        widen_whole_arm(w, first, result);
        define_phis(w, result);
        return;
    }
    struct phi_values together = same_phis(w, result);
    struct ir_if branch = {0};
    w->versions += is_masked && splits;
    if (splits) {
        branch = ir_begin_if(w->b, all_take_first, has_rare_arm ? IR_ELSE_IS_COLD : IR_EITHER_ARM);
        widen_whole_arm(w, first, together);
        ir_begin_else(w->b, &branch);
    }
    if (is_masked)
        widen_both_arms(w, second, first, result);
    else
        widen_whole_arm(w, second, result);
    if (splits) {
        ir_end_if(w->b, &branch);
        merge_into(w, together, result);
    }
    w->versions -= is_masked && splits;
    define_phis(w, result);
}
