/* The order of the passes, and the choice among ways to slice a tile. */
#include "ir/cfg.h"
#include "ir/structure.h"
#include "simt/pack.h"
#include "simt/plan.h"

#include <assert.h>

/* False if the program nests too deeply. */
static bool make_plan(struct plan *plan, const struct ir_func *lifted, struct slicing slicing)
{
    plan->slicing = slicing;
    if (!specialize(plan, lifted))
        return false;
    find_regions(plan);
    analyse_divergence(plan);
    if (simplify_loops(plan))
        analyse_divergence(plan);
    if (!barriers_are_uniform(plan))
        return true;
    analyse_addresses(plan);
    bundle_accesses(plan);
    find_needed_values(plan);
    assign_slots(plan);
    find_coverage(plan);
    choose_wavefronts(plan);
    place_private_memory(plan);
    return true;
}

/* The model knows little of gathers and mispredicted branches, so it takes a wide gap to rule one out. */
enum { DOUBTFUL_RATIO = 4 };

static void try_instead(struct plan *plan, const struct ir_func *lifted, struct slicing slicing)
{
    struct plan other = {.machine = plan->machine, .shape = plan->shape, .is_coroutine = plan->is_coroutine};
    if (!make_plan(&other, lifted, slicing) || !barriers_are_uniform(&other))
        return;
    struct plan winner = other.cycles < plan->cycles ? other : *plan;
    const struct plan *loser = other.cycles < plan->cycles ? plan : &other;
    if (loser->slicing.lanes != winner.slicing.lanes && loser->cycles < DOUBTFUL_RATIO * winner.cycles)
        winner.rivals.widths[winner.rivals.count++] = (struct simt_width){(uint8_t)loser->slicing.lanes, 0};
    *plan = winner;
}

static bool stores_whole_vectors(const struct plan *plan)
{
    for (ir_ref ref = 1; ref < plan->fn->insts.count; ref++) {
        const struct address *address = plan->values[ref].address;
        if (address && ir_at(plan->fn, ref)->op == OP_STORE && address->bundle.count >= plan->machine.lanes)
            return true;
    }
    return false;
}

/* Code that was written for a CPU may do best as it stands. Only the result can tell. */
static bool try_own_vectors(struct plan *plan, const struct ir_func *lifted)
{
    struct plan alone = {.machine = plan->machine, .shape = plan->shape, .is_coroutine = plan->is_coroutine};
    alone.shape.width = (struct simt_width){1, 1};
    if (!make_plan(&alone, lifted, slice_tile(lifted->kernel, plan->shape, 1)) ||
        !barriers_are_uniform(&alone))
        return false;
    struct ir_func *wide = widen(&alone, NULL);
    ir_clean(wide);
    if (!pack_own_vectors(wide, plan->machine.lanes) || !is_mostly_vector_accesses(wide))
        return false;
    alone.rivals = (struct simt_rivals){{{(uint8_t)plan->machine.lanes, 0}}, 1};
    *plan = alone;
    return true;
}

static bool make_best_plan(struct plan *plan, struct ir_func *lifted)
{
    const struct ir_kernel *kernel = lifted->kernel;
    struct simt_width pinned = plan->shape.width;
    /* Alone, a work-item may even wait for a lock that its neighbour would hold in the same wavefront. */
    unsigned lanes =
        !kernel->observes_wave && (pinned.lanes == 1 || kernel->can_wait) ? 1 : plan->machine.lanes;
    struct slicing slicing = slice_tile(kernel, plan->shape, lanes);
    if (!kernel->has_yield && !make_plan(plan, lifted, slicing))
        return false;
    if (kernel->has_yield || !barriers_are_uniform(plan)) {
        yield_at_barriers(lifted);
        plan->is_coroutine = true;
        if (!make_plan(plan, lifted, slicing))
            return false;
        assert(barriers_are_uniform(plan));
    }
    if (lanes == 1 || pinned.lanes || kernel->observes_wave)
        return true;
    if ((stores_whole_vectors(plan) && try_own_vectors(plan, lifted)) || !plan->wastes_lanes)
        return true;
    if (slicing.is_flat && plan->shape.extent[0] > 1)
        try_instead(plan, lifted, slice_rows(plan->shape, lanes, lanes));
    try_instead(plan, lifted, slice_tile(kernel, plan->shape, 1));
    return true;
}

struct simt_program simt_lower(struct ir_func *lifted, struct simt_machine machine, struct simt_shape shape,
                               struct simt_observer observer, struct diag *diag)
{
    struct simt_program failure = {0};
    struct plan plan = {.machine = machine, .shape = shape};
    if (lifted->kernel->has_call_stack)
        lifted->kernel->private_size = 1U << shape.private_log2;
    ir_make_reducible(lifted);
    if (!make_best_plan(&plan, lifted)) {
        diag_error(diag, ir_first_line(lifted->kernel),
                   "branches and loops in kernel '%s' nest past the limit of %d", lifted->kernel->name,
                   IR_MAX_NESTING);
        return failure;
    }
    if (!observer.see(observer.context, "structuring", plan.fn))
        return failure;
    struct ir_func *wide = widen(&plan, observer.report);
    ir_clean(wide);
    if (plan.slicing.lanes == 1)
        pack_own_vectors(wide, machine.lanes);
    return observer.see(observer.context, "widening", wide)
               ? (struct simt_program){wide, plan.frame_size, plan.rivals}
               : failure;
}
