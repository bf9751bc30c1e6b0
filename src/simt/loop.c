/* Widening a loop.
 *
 * One that lanes leave at different times runs until the last has left, and only the values that outlive
 * it are blended. If the ids decide when they leave, it first runs without masks for as long as all go on.
 */
#include "simt/phis.h"

/* The most operations, over all slices, that a loop may have and still be emitted twice. */
enum { MAX_DOUBLED_SIZE = 600 };

struct loop {
    uint32_t header;
    ir_ref condition;
    struct phi_values carried; /* on the way into an iteration */
    struct phi_values results; /* as the lanes that have left had them */
};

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

/* Runs the loop for as long as the whole wavefront goes on. */
static void widen_together(struct widener *w, struct loop *loop)
{
    struct phi_values phis = same_phis(w, loop->carried);
    ir_begin_loop(w->b);
    begin_phis(w, phis);
    define_phis(w, phis);
    widen_loop_body(w, loop->header);

    read_inputs(w, loop->carried, 1);
    read_inputs(w, loop->results, 0);
    close_phis(w, phis, loop->carried);
    ir_end_loop(w->b, surely(w, loop->condition, true));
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
    struct mask both = {.varies = a->varies | b->varies,
                        .is_cut_by_ids = a->is_cut_by_ids || b->is_cut_by_ids,
                        .has_a_lane = true};
    FOR_EACH_SLICE (s, w, both.varies)
        both.slices.at[s] = lanes_binary(w->lanes, OP_AND, mask_at(w, a, s), mask_at(w, b, s));
    return both;
}

/* Takes off a conjunct that the whole wavefront agrees on, such as a limit on the count: it can end the loop
 * without going through the masks. */
static ir_ref take_shared_conjunct(struct widener *w, ir_ref *condition)
{
    const struct ir_inst *both = ir_at(w->item, *condition);
    for (unsigned i = 0; both->op == OP_AND && can_open(w, *condition) && i < 2; i++)
        if (!(varies(w->plan, both->args[i]) & w->spread)) {
            *condition = both->args[!i];
            return value_at(w, both->args[i], 0);
        }
    return ir_bool(w->b, true);
}

/* `running` varies only as the condition does, so that results vary no more than was planned. The mask
 * from outside becomes part of it where that allows. */
static void widen_under_masks(struct widener *w, struct loop *loop)
{
    struct phi_values next = same_phis(w, loop->carried);
    struct mask outer = w->mask,
                running = {.varies = (uint8_t)varies(w->plan, loop->condition), .has_a_lane = true};
    running.is_cut_by_ids = outer.is_cut_by_ids || w->plan->values[loop->condition].is_geometric;
    bool absorbs_outer = !(outer.varies & w->spread & ~running.varies);

    FOR_EACH_SLICE (s, w, running.varies)
        running.slices.at[s] =
            as_varying(w, absorbs_outer ? mask_at(w, &outer, s) : ir_bool(w->b, true), running.varies);
    ir_begin_loop(w->b);
    begin_phis(w, loop->carried);
    begin_phis(w, loop->results);
    FOR_EACH_SLICE (s, w, running.varies)
        running.slices.at[s] = ir_loop_phi(w->b, running.slices.at[s]);
    define_phis(w, loop->carried);
    w->mask = absorbs_outer ? running : both_masks(w, &outer, &running);
    widen_loop_body(w, loop->header);

    read_inputs(w, next, 1);
    blend_results(w, &running, loop->carried, next, loop->results);
    close_phis(w, loop->carried, next);
    ir_ref condition = loop->condition, may_go_on = take_shared_conjunct(w, &condition);
    FOR_EACH_SLICE (s, w, running.varies) {
        ir_ref goes_on = lanes_binary(w->lanes, OP_AND, running.slices.at[s], value_at(w, condition, s));
        ir_close_phi(w->b, running.slices.at[s], goes_on);
        running.slices.at[s] = goes_on;
    }
    w->mask = absorbs_outer ? running : both_masks(w, &outer, &running);
    ir_end_loop(w->b, ir_binary(w->b, OP_AND, may_go_on, any_lane(w, &w->mask)));
    w->mask = outer;
}

/* The iterations that only some lanes make, after those that all made. */
static void widen_remainder(struct widener *w, struct loop *loop)
{
    struct mask outer = w->mask;
    w->mask = (struct mask){.varies = (uint8_t)varies(w->plan, loop->condition), .has_a_lane = true};
    FOR_EACH_SLICE (s, w, w->mask.varies)
        w->mask.slices.at[s] = value_at(w, loop->condition, s);

    w->generation++;
    fetch_for_loop(w, loop->header);
    struct loop rest = *loop;
    rest.results = same_phis(w, loop->results);
    struct ir_if skip = ir_begin_if(w->b, any_lane(w, &w->mask), IR_EITHER_ARM);
    widen_under_masks(w, &rest);
    ir_end_if(w->b, &skip);
    merge_into(w, rest.results, loop->results);
    w->mask = outer;
}

void widen_loop(struct widener *w, uint32_t header)
{
    const struct plan *plan = w->plan;
    uint32_t latch = ir_block_at(w->item, header)->latch;
    struct loop loop = {header, ir_block_at(w->item, latch)->condition, phis_of(w, header),
                        phis_of(w, latch + 1)};
    remark_on_control(w, loop.condition, SIMT_LOOP);
    fetch_for_loop(w, header);
    read_inputs(w, loop.carried, 0);

    uint64_t size = (uint64_t)(plan->end_of[latch] - plan->end_of[header - 1]) * w->slice_count;
    if (!(varies(plan, loop.condition) & w->spread)) {
        widen_together(w, &loop);
    } else if (deserves_full_path(w, loop.condition) && size <= MAX_DOUBLED_SIZE) {
        w->versions++;
        widen_together(w, &loop);
        widen_remainder(w, &loop);
        w->versions--;
    } else {
        fill_with_undef(w, loop.results);
        widen_under_masks(w, &loop);
    }
    define_phis(w, loop.results);
}
