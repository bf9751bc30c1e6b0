/* Widening control flow.
 *
 * A branch that the whole wavefront takes one way stays a branch. Otherwise both arms run under masks,
 * each skipped if no lane takes it, and their results are blended. A loop that lanes leave at different
 * times runs until the last has left; only the values that outlive it are blended.
 */
#include "simt/widener.h"

enum {
    MAX_VERSIONS = 2,     /* nested branches that get a second copy without masks */
    MAX_FLAT_WEIGHT = 10, /* an arm this light runs without a test for idle lanes */
    MEMORY_WEIGHT = 3,
    HEAVY = 100,
};

/* The needed phis of a block that live in registers, and a value for each. */
struct phi_values {
    ir_ref_vec phis;
    struct slices *values;
};

static struct phi_values phis_of(struct widener *w, uint32_t block)
{
    struct phi_values set = {0};
    VEC_FOR_EACH (phi, ir_block_at(w->item, block)->phis)
        if (w->plan->values[*phi].is_needed && !w->plan->values[*phi].is_carried)
            VEC_PUSH(w->item->arena, set.phis, *phi);
    set.values = ARENA_ARRAY(w->item->arena, struct slices, set.phis.count);
    return set;
}

static struct phi_values same_phis(struct widener *w, struct phi_values set)
{
    set.values = arena_copy(w->item->arena, set.values, set.phis.count * sizeof *set.values);
    return set;
}

/* Visits slice s of phi number i. */
#define FOR_EACH_PHI_SLICE(i, s, w, set)                \
    for (uint32_t i = 0; (i) < (set).phis.count; (i)++) \
        FOR_EACH_SLICE (s, w, varies((w)->plan, (set).phis.items[i]))

static ir_ref input_of(struct widener *w, ir_ref phi, unsigned edge, unsigned slice)
{
    return as_varying(w, value_at(w, ir_at(w->item, phi)->inputs[edge], slice), varies(w->plan, phi));
}

static void read_inputs(struct widener *w, struct phi_values set, unsigned edge)
{
    FOR_EACH_PHI_SLICE (i, s, w, set)
        set.values[i].at[s] = input_of(w, set.phis.items[i], edge, s);
}

static void fill_with_undef(struct widener *w, struct phi_values set)
{
    FOR_EACH_PHI_SLICE (i, s, w, set) {
        ir_ref phi = set.phis.items[i];
        set.values[i].at[s] = as_varying(w, ir_undef(w->b, ir_type_of(w->item, phi)), varies(w->plan, phi));
    }
}

/* Right after an `if`; the result replaces from_else. */
static void merge_into(struct widener *w, struct phi_values from_then, struct phi_values from_else)
{
    FOR_EACH_PHI_SLICE (i, s, w, from_then)
        from_else.values[i].at[s] =
            lanes_merge(w->lanes, from_then.values[i].at[s], from_else.values[i].at[s]);
}

static void define_phis(struct widener *w, struct phi_values set)
{
    for (uint32_t i = 0; i < set.phis.count; i++)
        define_value(w, set.phis.items[i], &set.values[i]);
}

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
    FOR_EACH_SLICE (s, w, w->mask.varies)
        w->mask.slices.at[s] = lanes_binary(w->lanes, OP_AND, mask_at(w, &outer, s), takes_arm(w, arm, s));

    if (arm->weight <= MAX_FLAT_WEIGHT) {
        widen_blocks(w, arm->first, arm->end);
        blend_inputs(w, arm, result);
    } else {
        struct ir_if skip =
            ir_begin_if(w->b, lanes_test(w->b, OP_ANY, shared_mask(w, &w->mask, 0, 0)), IR_EITHER_ARM);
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

/* A test of the ids, such as a bounds check, as a rule lets whole wavefronts through. */
static bool deserves_full_path(const struct widener *w, const struct arm *arm)
{
    return w->mask.is_full && w->versions < MAX_VERSIONS && arm->weight > MAX_FLAT_WEIGHT &&
           w->plan->values[arm->condition].is_geometric;
}

static ir_ref all_take_arm(struct widener *w, const struct arm *arm)
{
    ir_ref all = takes_arm(w, arm, 0);
    FOR_EACH_SLICE (s, w, varies(w->plan, arm->condition))
        all = lanes_binary(w->lanes, OP_AND, all, takes_arm(w, arm, s));
    return lanes_test(w->b, OP_ALL, all);
}

static void widen_if(struct widener *w, uint32_t head)
{
    struct arm arms[2] = {arm_of(w, head, 0), arm_of(w, head, 1)};
    struct phi_values result = phis_of(w, ir_block_at(w->item, head)->merge);
    bool diverges = varies(w->plan, arms[0].condition) & w->spread;
    const struct arm *first = &arms[diverges && arms[1].weight > arms[0].weight],
                     *second = &arms[!first->edge];

    if (diverges && !deserves_full_path(w, first)) {
        widen_both_arms(w, second, first, result);
    } else {
        struct phi_values together = same_phis(w, result);
        struct ir_if branch = ir_begin_if(w->b, all_take_arm(w, first), IR_EITHER_ARM);
        w->versions += diverges;
        widen_whole_arm(w, first, together);
        ir_begin_else(w->b, &branch);
        if (diverges)
            widen_both_arms(w, second, first, result);
        else
            widen_whole_arm(w, second, result);
        w->versions -= diverges;
        ir_end_if(w->b, &branch);
        merge_into(w, together, result);
    }
    define_phis(w, result);
}

static void begin_phis(struct widener *w, struct phi_values set)
{
    FOR_EACH_PHI_SLICE (i, s, w, set)
        set.values[i].at[s] = lanes_loop_phi(w->lanes, set.values[i].at[s]);
}

static void close_phis(struct widener *w, struct phi_values set, struct phi_values next)
{
    FOR_EACH_PHI_SLICE (i, s, w, set)
        lanes_close_phi(w->lanes, set.values[i].at[s], next.values[i].at[s]);
}

static void widen_from(struct widener *w, uint32_t first, uint32_t end, bool is_in_first_loop);

static void widen_uniform_loop(struct widener *w, uint32_t header)
{
    uint32_t latch = ir_block_at(w->item, header)->latch;
    struct phi_values carried = phis_of(w, header), next = same_phis(w, carried),
                      results = phis_of(w, latch + 1);
    read_inputs(w, carried, 0);
    ir_begin_loop(w->b);
    begin_phis(w, carried);
    define_phis(w, carried);
    widen_from(w, header, latch + 1, true);

    read_inputs(w, next, 1);
    read_inputs(w, results, 0);
    close_phis(w, carried, next);
    ir_end_loop(w->b, value_at(w, ir_block_at(w->item, latch)->condition, 0));
    define_phis(w, results);
}

/* A result that is also the next value of a header phi can stay in that phi, frozen once its lane has left.
 */
static uint32_t keeper_of(const struct widener *w, struct phi_values carried, ir_ref result)
{
    uint32_t i = 0;
    while (i < carried.phis.count &&
           (varies(w->plan, carried.phis.items[i]) != varies(w->plan, result) ||
            ir_at(w->item, carried.phis.items[i])->inputs[1] != ir_at(w->item, result)->inputs[0]))
        i++;
    return i;
}

static void blend_results(struct widener *w, const struct mask *running, struct phi_values carried,
                          struct phi_values next, struct phi_values results)
{
    struct phi_values before = same_phis(w, results);
    FOR_EACH_PHI_SLICE (i, s, w, results) {
        ir_ref phi = results.phis.items[i];
        uint32_t keeper = keeper_of(w, carried, phi);
        ir_ref old = keeper < carried.phis.count ? carried.values[keeper].at[s] : before.values[i].at[s];
        ir_ref latest = lanes_select(w->lanes, mask_at(w, running, s), input_of(w, phi, 0, s), old);
        results.values[i].at[s] = as_varying(w, latest, varies(w->plan, phi));
        if (keeper < carried.phis.count)
            next.values[keeper].at[s] = results.values[i].at[s];
    }
    close_phis(w, before, results);
}

static struct mask both_masks(struct widener *w, const struct mask *a, const struct mask *b)
{
    struct mask both = {.varies = a->varies | b->varies, .has_a_lane = true};
    FOR_EACH_SLICE (s, w, both.varies)
        both.slices.at[s] = lanes_binary(w->lanes, OP_AND, mask_at(w, a, s), mask_at(w, b, s));
    return both;
}

/* `running` varies only as the condition does, so that results vary no more than was planned. The mask
 * from outside becomes part of it where that allows. */
static void widen_divergent_loop(struct widener *w, uint32_t header)
{
    uint32_t latch = ir_block_at(w->item, header)->latch;
    ir_ref condition = ir_block_at(w->item, latch)->condition;
    struct phi_values carried = phis_of(w, header), next = same_phis(w, carried),
                      results = phis_of(w, latch + 1);
    struct mask outer = w->mask,
                running = {.varies = (uint8_t)varies(w->plan, condition), .has_a_lane = true};
    bool absorbs_outer = !(outer.varies & w->spread & ~running.varies);

    read_inputs(w, carried, 0);
    fill_with_undef(w, results);
    FOR_EACH_SLICE (s, w, running.varies)
        running.slices.at[s] =
            as_varying(w, absorbs_outer ? mask_at(w, &outer, s) : ir_bool(w->b, true), running.varies);
    ir_begin_loop(w->b);
    begin_phis(w, carried);
    begin_phis(w, results);
    FOR_EACH_SLICE (s, w, running.varies)
        running.slices.at[s] = ir_loop_phi(w->b, running.slices.at[s]);
    define_phis(w, carried);
    w->mask = absorbs_outer ? running : both_masks(w, &outer, &running);
    widen_from(w, header, latch + 1, true);

    read_inputs(w, next, 1);
    blend_results(w, &running, carried, next, results);
    close_phis(w, carried, next);
    FOR_EACH_SLICE (s, w, running.varies) {
        ir_ref goes_on = lanes_binary(w->lanes, OP_AND, running.slices.at[s], value_at(w, condition, s));
        ir_close_phi(w->b, running.slices.at[s], goes_on);
        running.slices.at[s] = goes_on;
    }
    w->mask = absorbs_outer ? running : both_masks(w, &outer, &running);
    ir_end_loop(w->b, lanes_test(w->b, OP_ANY, shared_mask(w, &w->mask, 0, 0)));
    w->mask = outer;
    define_phis(w, results);
}

static void widen_loop(struct widener *w, uint32_t header)
{
    if (w->region && w->plan->regions.count > 1)
        fetch_for_loop(w, header);
    if (varies(w->plan, ir_block_at(w->item, ir_block_at(w->item, header)->latch)->condition) & w->spread)
        widen_divergent_loop(w, header);
    else
        widen_uniform_loop(w, header);
}

/* Between regions this steps from region to region, and inside one from block to block. A construct that
 * reaches past `end` holds a barrier, and belongs to the caller between the regions. */
static void widen_from(struct widener *w, uint32_t first, uint32_t end, bool is_in_first_loop)
{
    for (uint32_t b = first; b < end;) {
        const struct ir_block *block = ir_block_at(w->item, b);
        if (is_loop_header(block) && block->latch < end && !(b == first && is_in_first_loop)) {
            widen_loop(w, b);
            b = block->latch + 1;
            continue;
        }
        if (w->region) {
            VEC_FOR_EACH (ref, block->insts)
                widen_inst(w, *ref);
        } else {
            const struct region *region = &w->plan->regions.items[w->plan->region_of[b]];
            widen_region(w, region);
            b = region->end - 1;
            block = ir_block_at(w->item, b);
        }
        if (is_if_head(block) && block->merge < end) {
            widen_if(w, b);
            b = block->merge;
        } else {
            b++;
        }
    }
}

void widen_blocks(struct widener *w, uint32_t first, uint32_t end)
{
    widen_from(w, first, end, false);
}
